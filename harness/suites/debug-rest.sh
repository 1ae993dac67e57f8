#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The selftests that the debug suite leaves out.
. "$(dirname "$0")/../lib/suite.sh"
boot debug "harness/guest/selftests.sh -v '$gate_debug'"
