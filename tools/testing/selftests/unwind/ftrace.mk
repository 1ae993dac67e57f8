# SPDX-License-Identifier: GPL-2.0

CFLAGS += -DHAVE_FTRACE
LIBRARY += ftrace.c
TESTS += ftrace_test module_test
