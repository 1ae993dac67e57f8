#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The selftests under KASAN, UBSAN, lockdep, kmemleak and failslab.
# Emulated, as the default suite is.
ACCEL=${ACCEL:-tcg} KERNEL=debug NAME=debug TIMEOUT=3000 exec "$(dirname "$0")/../commands/run.sh" \
	harness/guest/selftests.sh
