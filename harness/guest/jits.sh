#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# jits.sh BENCH_PROGRAM [REGEX]: what call chains cost programs that generate code, as a table.
#
# The threads of a JIT must do the same work in each run. So they are not preempted, and the JVM
# waits for its compiler.
set -euo pipefail
. "$(dirname "$0")/../lib/tables.sh"

bench=$1
only=${2:-.}
dir=$BUILD/runtimes
jdk=/usr/lib/jvm/default-java/bin
echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent
echo -1 >/proc/sys/kernel/sched_rt_runtime_us
cd "$(mktemp -d)"

# whole_run PERIOD MODE COMMAND...
whole_run() { "$bench" -p "$1" "$2" chrt -f 1 "${@:3}"; }

# warm PERIOD MODE COMMAND... ROUNDS: what as many rounds again add to that command.
warm() {
	{ whole_run "$@" && whole_run "${@:1:$#-1}" $((2 * ${!#})); } | awk -v OFMT=%.0f '
		{ time = $1 - time; frames = $2 * $3 - frames; samples = $2 - samples }
		END { print time, samples, frames / samples }'
}

# row NAME whole_run|warm PERIOD COMMAND...: the first runs have the tables of the files compiled.
row() {
	local mode bytes

	[[ $1 =~ $only ]] || return 0
	# Each run compiles only a part of a large file.
	until [[ ${bytes:-} = $(counter table_bytes) ]]; do
		bytes=$(counter table_bytes)
		whole_run 250000 immediate "${@:4}" >/dev/null
	done
	for mode in none defer immediate none; do
		"$2" "$3" $mode "${@:4}"
	done | awk -v name="$1" '
		function added(run) { return time[run] - (time[1] + time[4]) / 2 }
		function cost(run) { return added(run) / samples[run] }
		{ time[NR] = $1; samples[NR] = $2; depth[NR] = $3 }
		END {
			printf "| %s | %d | %.0f | %.0f | %.0f | ", name, samples[2], depth[2], cost(2), cost(3)
			printf "%.2f%% | %.2f%% | ", 100 * added(2) / time[1], 100 * added(3) / time[1]
			printf "%.0f |\n", 2 * sqrt(cost(1) ^ 2)
		}'
}

echo '| program | samples | mean depth | deferred | immediate | share of the run: deferred |' \
	'immediate | noise |'
echo '|---|--:|--:|--:|--:|--:|--:|--:|'
row 'java, warm' warm 250000 $jdk/java -Xbatch -cp "$dir" Deep 20000
row 'node, warm' warm 250000 node --predictable -e '
	const fib = n => n < 2 ? n : fib(n - 1) + fib(n - 2);
	for (let round = process.argv[1]; round--;) fib(25)' 100
row 'javac at 99 Hz' whole_run 10101010 $jdk/javac -J-Xbatch -J-XX:TieredStopAtLevel=1 -d . \
	"$dir/sources/Service1.java"
row 'grep -P' whole_run 250000 sh -c 'exec grep "$@" >count' grep -cP '(\w+)\W+\1_[a-z]+\s*\(' \
	"$dir"/sources.txt{,,,,}
