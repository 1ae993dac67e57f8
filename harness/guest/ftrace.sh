#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the guest: ftracetest's new cases, and ftrace's stacks through trace-cmd and addr2line.
. "$(dirname "$0")/../lib/tap.sh"
cd "$TMPDIR" || exit

ftracetest=$TREE/tools/testing/selftests/ftrace
for case in "$ftracetest"/test.d/unwind/*.tc; do
	# Any result but a pass fails.
	check "ftracetest ${case##*/}" "$ftracetest/ftracetest" -v --logdir "$TMPDIR/logs" \
		--fail-unsupported --fail-unresolved "$case"
done

# The program notes nothing here. Its 1,000 frames of descend() are counted by name.
program=$BUILD/selftests/stacks_test
record() {
	trace-cmd record -q -o trace.dat -O userstacktrace_delay -e syscalls:sys_enter_getppid \
		-F -c "$program" -r stack.perf_fp.thousand_frames
}

trace_cmd_shows_every_frame() {
	local shown depth

	record && trace-cmd report -i trace.dat >text || return
	depth=$(grep -o 'depth=[0-9]*' text | cut -d= -f2 | sort -n | tail -n 1)
	shown=$(grep "depth=$depth " text | sed 's/.* offset=//; s/ file=.*//; s/,/ /g' | wc -w)
	echo "$shown of $depth frames"
	((depth > 1000 && shown == depth)) && ! grep -i 'fail' text &&
		grep -E "^#[0-9]+ $(build_id) $program\$" text
}

build_id() { readelf -n "$program" | awk '/Build ID/ { print $3 }'; }

# In this program a file offset is also an address.
addr2line_resolves_them() {
	local named

	trace-cmd start -O userstacktrace_delay -e syscalls:sys_enter_getppid \
		-F -c "$program" -r stack.perf_fp.thousand_frames || return
	named=$(sed -n "s|^ => $program+\(0x[0-9a-f]*\) build_id=$(build_id)\$|\1|p" \
		/sys/kernel/tracing/trace | addr2line -f -e "$program" | grep -cx descend)
	echo "$named frames are in descend()"
	((named == 1000))
}

check "trace-cmd report shows every frame" trace_cmd_shows_every_frame
check "addr2line resolves the frames of a process that is gone" addr2line_resolves_them
trace-cmd reset
echo 0 >/sys/kernel/tracing/options/userstacktrace_delay
echo 1 >/sys/kernel/tracing/tracing_on
