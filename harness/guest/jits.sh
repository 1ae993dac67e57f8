#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# jits.sh BENCH_PROGRAM: what call chains cost programs that generate code, as a table.
#
# The threads of a JIT must do the same work in each run. So they are not preempted, and the JVM
# waits for its compiler.
set -euo pipefail
. "$(dirname "$0")/../lib/tables.sh"

bench=$1
dir=$BUILD/runtimes
jdk=/usr/lib/jvm/default-java/bin
heuristics=/proc/sys/kernel/unwind_user_heuristics
echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent
cd "$(mktemp -d)"

# row NAME PERIOD COMMAND...: the first run fills the page cache, and compiles the files' tables.
row() {
	local run=("$bench" -p "$2") command=(chrt -f 1 "${@:3}") mode

	{
		echo 1 >$heuristics
		for mode in defer none defer immediate; do
			"${run[@]}" $mode "${command[@]}"
		done
		echo 0 >$heuristics
		for mode in defer immediate none; do
			"${run[@]}" $mode "${command[@]}"
		done
	} | awk -v name="$1" '
		function added(run) { return time[run] - (time[2] + time[7]) / 2 }
		function cost(run) { return added(run) / samples[run] }
		{ time[NR] = $1; samples[NR] = $2; depth[NR] = $3 }
		END {
			printf "| %s | %d | %.0f | ", name, samples[3], depth[3]
			printf "%.0f | %.0f | %.2f%% | ", cost(3), cost(4), 100 * added(3) / time[2]
			printf "%.0f | %.0f | %.0f |\n", cost(5), cost(6), sqrt(cost(2) ^ 2) * 2
		}'
}

echo '| program | samples | mean depth | deferred | immediate | deferred: share of the run |' \
	'without heuristics: deferred | immediate | noise |'
echo '|---|--:|--:|--:|--:|--:|--:|--:|--:|'
row 'java, warm' 250000 $jdk/java -Xbatch -cp "$dir" Deep
row 'javac at 99 Hz' 10101010 $jdk/javac -J-Xbatch -J-XX:TieredStopAtLevel=1 -d . \
	"$dir"/sources/Service?.java
row node 250000 node --predictable -e 'const fib = n => n < 2 ? n : fib(n - 1) + fib(n - 2); fib(38)'
row 'grep -P' 250000 sh -c 'exec grep "$@" >count' grep -cP '(\w+)\W+\1_[a-z]+\s*\(' "$dir/sources.txt"
