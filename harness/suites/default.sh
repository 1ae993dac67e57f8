#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The selftests, ftracetest's new cases, and ftrace's stacks through the stock tools.
# Emulated, because one test runs a guest of its own, and few machines can nest KVM.
ACCEL=${ACCEL:-tcg} KERNEL=default NAME=default TIMEOUT=1500 exec "$(dirname "$0")/../commands/run.sh" \
	'harness/guest/all.sh ftrace selftests'
