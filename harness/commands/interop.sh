#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Mainline's unmodified perf records and stitches on our kernel, and reads our recordings.
. "$(dirname "$0")/../lib/common.sh"

"$HARNESS/build/deps.sh" test
[[ $LINUX != mainline ]] || die "make interop is for LINUX=6.12"
"$HARNESS/build/mainline-perf.sh"
"$HARNESS/build/judge.sh"
log=$BUILD/log/interop.log
NAME=interop TIMEOUT=${TIMEOUT:-1200} "$HARNESS/commands/run.sh" harness/guest/interop.sh | tee "$log"
! grep -q '^not ok' "$log" || die "mainline's perf does not work with this kernel"
