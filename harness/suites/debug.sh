#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The selftests under KASAN, UBSAN, lockdep, kmemleak and failslab.
. "$(dirname "$0")/../lib/suite.sh"
boot debug "harness/guest/selftests.sh '$gate_debug'"
