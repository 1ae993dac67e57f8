#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the guest: trace.sh EVENT COMMAND.
tracing=/sys/kernel/tracing

echo 0 >$tracing/tracing_on
echo "$1" 2>/dev/null >$tracing/set_event || { echo "error: there is no event $1" >&2; exit 1; }
echo 65536 >$tracing/buffer_size_kb
echo 1 >$tracing/options/event-fork
echo 1 >$tracing/options/userstacktrace_delay
(
	echo $BASHPID >$tracing/set_event_pid
	echo 1 >$tracing/tracing_on
	exec bash -c -- "$2"
)
status=$?
echo 0 >$tracing/tracing_on
cat $tracing/trace >"$OUT/trace"
exit $status
