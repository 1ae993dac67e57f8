#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The selftests that the arm64 suite leaves out, the soaks with NMIs, and the tests of the tools.
. "$(dirname "$0")/../lib/suite.sh"
boot default "harness/guest/selftests.sh -v '$gate_default' && harness/guest/all.sh ftrace" &&
	boot_with_nmis default 'harness/guest/selftests.sh ^soak'
