#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016
# In the guest: Debian's own perf, which knows nothing of this series, gets whole stacks.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/../lib/tools.sh"
cd "$TMPDIR" || exit

perf=/usr/bin/perf
record() { $perf record -q -N -B -g -o data "$@" >/dev/null; }

per_task() {
	busy "$1" && start_cold
	record -F 199 -- timeout $seconds "${command[@]}"
	mostly whole immediate 1000 data
}

system_wide() {
	busy "$1" && start_cold
	record -a -F 199 -- timeout $seconds "${command[@]}"
	mostly whole immediate 1000 -c "$1" data
}

# Its first screen with samples shows the share under __libc_start_main(). Later ones are wrong
# for functions without samples of their own, which perf drops at each refresh. It cuts names short.
top() {
	local seconds=40

	busy "$1" && start_cold
	"${command[@]}" >/dev/null &
	sleep $((seconds + 10)) | timeout $((seconds + 10)) \
		$perf top --stdio -g -F 199 -d $seconds -E 5000 -p $! >screens
	kill $!
	awk '/\[\.\] __libc_start_/ && !share { share = $1 + 0 }
		END { print "# " share "% whole"; exit share < 99 }' screens
}

# It does not sort events, so the program's mappings must be in the same buffer as its calls.
trace() {
	# The copies of other programs' stacks are large, and this directory is in memory.
	rm -f truth-*
	writing "$1" && start_cold
	$perf trace -m 2048 -e write --call-graph fp -o calls -- \
		taskset 1 timeout $((seconds + 10)) "${command[@]}" >/dev/null
	"${command[@]}" >/dev/null &
	sleep 2 && record_truth "$1" $! 3 -e syscalls:sys_enter_write
	kill -9 $!
	# A frame is "SYMBOL (FILE)" or "[OFFSET] (FILE)".
	awk '/ write\(/ { printf "%s1", (NR > 1 ? "\n" : ""); next }
		$2 !~ /^\(\[kernel/ {
			gsub(/[()]/, "", $2)
			separator = gsub(/[][]/, "", $1) ? "+" : ":"
			printf " %s%s%s", $2, separator, $1
		}' calls | listed_are exact "$1" 127
}

# Only user mode is sampled, because a task has no user stack in the middle of an exec or an exit.
short_commands() {
	local loop='for n in {1..200}; do /usr/bin/sort /etc/passwd; done'

	start_cold
	record -F 499 -e cpu-clock:u -- bash -c "$loop"
	mostly whole immediate 200 data
}

# Each request is served by a child of a server that has been running for a while.
forking_server() {
	local server='use IO::Socket::INET; $SIG{CHLD} = "IGNORE";
		$s = IO::Socket::INET->new(LocalAddr => "127.0.0.1:8081", Listen => 5);
		while (1) { $c = $s->accept or next;
			if (!fork) { print {$c} sort 1..2000; exit } close $c }'
	local client='for ((n = 0; n < $0; n++)); do read -r </dev/tcp/127.0.0.1/8081; done; true'

	perl -e "$server" >/dev/null 2>&1 &
	until bash -c ': </dev/tcp/127.0.0.1/8081' 2>/dev/null; do sleep 0.2; done
	empty_tables
	record -F 999 --user-callchains -p $! -- bash -c "$client" 200
	kill $!
	mostly whole immediate 1000 data
}

for program in "${programs[@]}"; do
	check "perf record -g: $program" per_task "$program"
	check "perf record -a -g: $program" system_wide "$program"
	check "perf top -g: $program" top "$program"
	check "perf trace --call-graph fp: $program" trace "$program"
done
check "200 short commands" short_commands
check "a forking server" forking_server
