#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the guest: Debian's bpftrace, and ftrace's userstacktrace option and key, get whole stacks.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/../lib/tools.sh"
cd "$TMPDIR" || exit

# start_bpftrace NAME:PROBE...: count the stacks of each probe in a map of that name.
start_bpftrace() {
	local probe script='BEGIN { printf("attached\n"); }'

	for probe; do
		script+=" ${probe#*:} { @${probe%%:*}[comm, ustack(perf)] = count(); }"
	done
	# Without its symbol cache, bpftrace takes minutes to print, and runs out of descriptors.
	BPFTRACE_CACHE_USER_SYMBOLS=1 BPFTRACE_MAP_KEYS_MAX=20000 \
		bpftrace -q -B line -e "$script" >maps 2>errors &
	tracer=$!
	until grep -qs attached maps; do kill -0 $tracer && sleep 0.5 || exit; done
	sleep 2
}

stop_tracer() { kill -INT "$tracer" && wait "$tracer"; }

# stacks_of MAP PROGRAM: print them for the judge.
stacks_of() {
	awk -v start="@$1[$2, " '
		$0 == start { inside = 1; frames = ""; next }
		inside && /^\]: / { print $2 frames; inside = 0 }
		inside { frames = frames " " $1 }' maps
}

# in_map COUNT MAP PROGRAM
in_map() { stacks_of "$2" "$3" | listed_are "$1" "$3" 127; }

start_bpftrace profile:profile:hz:199
run_each busy
stop_tracer
truth_of_each 1 -e cpu-clock -F 499
kill_stopped
for program in "${programs[@]}"; do
	check "bpftrace, profile: $program" in_map whole profile "$program"
done

# This makes the input with another process of the same name, which must not be traced.
writing xz
tracefs=/sys/kernel/tracing/instances/tracers
event=$tracefs/events/syscalls/sys_enter_write
mkdir $tracefs
echo 16384 >$tracefs/buffer_size_kb
echo 1 >$tracefs/options/userstacktrace
echo 'hist:keys=common_pid.execname,common_userstacktrace:vals=count' >$event/trigger
echo 1 >$event/enable
start_bpftrace tracepoint:tracepoint:syscalls:sys_enter_write kprobe:kprobe:ksys_write \
	"uprobe:uprobe:/usr/lib/$HOSTTYPE-linux-gnu/libc.so.6:write"
run_each writing
echo 0 >$event/enable
cp $event/hist $tracefs/trace .
stop_tracer
rmdir $tracefs
truth_of_each 3 -e syscalls:sys_enter_write
kill_stopped

in_histogram() {
	awk -v name="$1" '
		/^\{/ { inside = $3 == name; frames = ""; next }
		inside && /^\}/ { print $3 frames }
		{ frames = frames " " $1 }' hist | listed_are exact "$1" 127
}

in_trace() { user_stacks_of "$1" <trace | listed_are exact "$1" 8; }

for program in "${programs[@]}"; do
	for kind in tracepoint kprobe uprobe; do
		check "bpftrace, $kind: $program" in_map exact $kind "$program"
	done
	check "a histogram by user stack: $program" in_histogram "$program"
	check "userstacktrace: $program" in_trace "$program"
done
