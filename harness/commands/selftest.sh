#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Boot the selftests whose names match TEST. A failure or a skipped test fails the command.
. "$(dirname "$0")/../lib/common.sh"

log=$BUILD/log/selftest.log
NAME=selftest "$HARNESS/commands/run.sh" "harness/guest/selftests.sh -e $(printf %q "$TEST")" |
	tee "$log"
grep -aq '^ok' "$log" || die "this kernel supports no selftest that matches $TEST"
! grep -aE '^not ok|^ok.*# SKIP' "$log" || die "a test failed or was skipped"
