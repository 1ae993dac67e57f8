#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Trace EVENT while CMD runs in the guest, and print each event with its user stack.
. "$(dirname "$0")/../lib/common.sh"

[[ $EVENT =~ ^[A-Za-z0-9_-]+:[A-Za-z0-9_*]+$ ]] || die "EVENT=$EVENT is not system:event"
export NAME=${NAME:-trace}
trace=$BUILD/out/$NAME/trace

rm -f "$trace"
status=0
"$HARNESS/commands/run.sh" "harness/guest/trace.sh $(printf '%q ' "$EVENT" "${CMD:-sleep 0.1}")" ||
	status=$?
[[ ! -s $trace ]] || ROOT=$ROOT "$HARNESS/commands/stitch-trace.sh" "$trace"
exit $status
