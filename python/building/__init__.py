# SPDX-License-Identifier: MIT OR Apache-2.0
"""What setup.py needs to build the extension, with no autotools and no CUDA toolkit."""
