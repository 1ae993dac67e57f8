#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The selftests, ftracetest's new cases, and ftrace's stacks through the stock tools.
KERNEL=default NAME=default TIMEOUT=1500 exec "$(dirname "$0")/../guest.sh" \
	'harness/guest/all.sh ftrace selftests'
