#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016
# In the guest: Debian's bcc tools get whole stacks.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/../lib/tools.sh"
. "$(dirname "$0")/../lib/bcc.sh"
cd "$TMPDIR" || exit

provide_headers || exit

start_bcc profile -f -U -F 199 --stack-storage-size 262144
seconds=30 run_each busy
kill -INT $tracer && wait $tracer
truth_of_each 1 -e cpu-clock -F 499
for program in "${programs[@]}"; do
	check "profile: $program" folded profile "$program"
done
kill_stopped

# Each program waits for a slow reader. The counts are microseconds, so the programs have started
# already: loading one from the guest's file system would outweigh thousands of other samples.
exec {slow}> >(perl -e '$0 = "reader";
	select(undef, undef, undef, 0.002) while sysread(STDIN, $_, 4096)')
seconds=2 run_each blocking /dev/fd/$slow
start_bcc offcputime -f -U --stack-storage-size 262144
for pid in "${stopped[@]}"; do
	empty_tables && kill -CONT "$pid" && sleep 30 && kill -STOP "$pid"
done
kill -INT $tracer && wait $tracer
truth_of_each 2 -e sched:sched_switch
for program in "${programs[@]}"; do
	check "offcputime: $program" folded offcputime "$program"
done
kill_stopped

# It lists the allocations that are outstanding. The program is stopped while the tool is busy.
memleak() {
	local pid

	allocating "$1"
	"${command[@]}" &>/dev/null &
	pid=$!
	sleep 2
	kill -STOP $pid && start_cold
	start_bcc memleak -p $pid -o 0 -T 1000 $((seconds + 2)) 1
	kill -CONT $pid && sleep $seconds && kill -STOP $pid
	wait $tracer
	record_truth "$1" $pid 1 -e cpu-clock -F 499
	kill -9 $pid
	awk '/allocations from stack/ { printf "%s%s", (n++ ? "\n" : ""), $4; next }
		n { printf " %s", $1 }' memleak | listed_are whole "$1" 127
}

for program in python3 perl sqlite3 bash; do
	check "memleak: $program" memleak "$program"
done
