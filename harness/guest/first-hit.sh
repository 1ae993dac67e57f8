#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016
# In the guest: from empty tables, the only hit of each unchanged tool has a whole stack.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/../lib/tools.sh"
cd "$TMPDIR" && provide_headers || exit

event=syscalls:sys_enter_getpriority
tracefs=/sys/kernel/tracing

until_stopped() { until grep -q '^State:.T' "/proc/$subject/status"; do sleep 0.1; done; }

# It makes one call for each SIGCONT.
start_subject() {
	/usr/bin/perl -e 'while (1) { kill STOP => $$; getpriority(0, 0) }' &
	subject=$!
	until_stopped
}

# in_background COMMAND...: start a tool that prints "attached", and later its stacks.
in_background() {
	: >output
	env --default-signal=INT "$@" >output &
	tracer=$!
	until grep -qs attached output; do kill -0 "$tracer" && sleep 0.5 || return; done
}

only_stack_is() { expect "$1" report 'stacks == 1' "$2 == 1"; }

# Judge the addresses on standard input.
is_exact() {
	{ echo 1 && cat; } | paste -sd ' ' >listed && record_truth perl "$subject" 1 -e $event &&
		"$judge" -l "$1" truth-perl <listed >report && only_stack_is listed exact
}

start_bpftrace() {
	in_background bpftrace -q -B line -e "i:ms:500 /!@said/ { @said = 1; printf(\"attached\\n\"); }
		tracepoint:$event { printf(\"%s\\n\", ustack(perf)); exit(); }"
}
finish_bpftrace() { wait "$tracer" && awk '/^\t/ { print $1 }' output | is_exact 127; }

start_bcc() {
	in_background /usr/bin/python3 -uc 'import bcc, time
b = bcc.BPF(text="""BPF_STACK_TRACE(stacks, 64);
TRACEPOINT_PROBE(syscalls, sys_enter_getpriority) {
	stacks.get_stackid(args, BPF_F_USER_STACK); return 0; }""")
print("attached")
while not (ids := list(b["stacks"].keys())):
    time.sleep(0.2)
for address in b["stacks"].walk(ids[0].value):
    print("%x" % address)'
}
finish_bcc() { wait "$tracer" && tail -n +2 output | is_exact 127; }

start_perf() {
	in_background /usr/bin/perf record -q -N -B -a -g -e $event -o data -- \
		sh -c 'echo attached; exec sleep infinity'
}
finish_perf() {
	kill -INT "$tracer"
	wait "$tracer"
	"$judge" data >report && only_stack_is immediate whole
}

start_ftrace() {
	: >$tracefs/trace && echo 1 >$tracefs/options/userstacktrace && echo $event >$tracefs/set_event
}
finish_ftrace() {
	: >$tracefs/set_event && echo 0 >$tracefs/options/userstacktrace &&
		sed -n 's/^ => *<\(.*\)>$/\1/p' $tracefs/trace | is_exact 8
}

# first_hit TOOL running|new
first_hit() {
	local status=0

	[[ $2 = new ]] || start_subject
	empty_tables && "start_$1" || return
	[[ $2 = running ]] || start_subject
	kill -CONT "$subject" && sleep 0.5 && until_stopped && "finish_$1" || status=1
	kill -9 "$subject"
	return $status
}

for tool in perf ftrace bpftrace bcc; do
	for process in running new; do
		check "$tool, in a $process process" first_hit $tool $process
	done
done
