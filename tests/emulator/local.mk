# SPDX-License-Identifier: MIT OR Apache-2.0

emulator_sources = \
	tests/emulator/emulator.c \
	tests/emulator/emulator.h \
	tests/emulator/fibre.c \
	tests/emulator/fibre.h \
	tests/emulator/primitives.h

check_PROGRAMS += tests/emulator/test-emulator tests/emulator/test-emulator-ucontext
TESTS += tests/emulator/test-emulator tests/emulator/test-emulator-ucontext

tests_emulator_test_emulator_SOURCES = tests/emulator/test-emulator.c $(emulator_sources)
tests_emulator_test_emulator_CPPFLAGS = $(TEST_CPPFLAGS)
tests_emulator_test_emulator_LDADD = $(test_ldadd)

# The same with the context switch that other architectures use.
tests_emulator_test_emulator_ucontext_SOURCES = $(tests_emulator_test_emulator_SOURCES)
tests_emulator_test_emulator_ucontext_CPPFLAGS = $(TEST_CPPFLAGS) -DFIBRE_UCONTEXT
tests_emulator_test_emulator_ucontext_LDADD = $(test_ldadd)
