# SPDX-License-Identifier: MIT OR Apache-2.0

sweep_sources = tests/support/sweep.c tests/support/sweep.h
