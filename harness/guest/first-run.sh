#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016
# first-run.sh BENCH_PROGRAM C-FILE: how whole the stacks are from empty tables, and what compiling
# costs. Under -icount shift=0, a millisecond is a million instructions.
set -euo pipefail
. "$(dirname "$0")/../lib/tools.sh"

bench=$1
input=$2
cc1=$(gcc -print-prog-name=cc1)
immediate=/proc/sys/kernel/unwind_user_immediate
option=/sys/kernel/tracing/options/userstacktrace
export TMPDIR=/dev/shm
cd $TMPDIR

record() { /usr/bin/perf record -q -N -B --no-bpf-event -g -o data "$@" >/dev/null || true; }
row_of_stacks() {
	"$judge" data >"$OUT/first-$1" && echo "| $1 |$(figures immediate "$OUT/first-$1" whole false)"
}

microseconds() {
	local start=${EPOCHREALTIME/./}

	"$@"
	echo $((${EPOCHREALTIME/./} - start))
}

printf '| from empty tables | samples | whole | false |\n|---|--:|--:|--:|\n'
for program in "${programs[@]}"; do
	busy "$program" && start_cold
	record -F 4000 -- prlimit --cpu=1 "${command[@]}" 2>/dev/null
	row_of_stacks "$program"
done
command=("$cc1" -fpreprocessed -quiet -O2 "$input" -o -)
start_cold
record -- bash -c 'for n in {1..8}; do timeout 1 "$@" & done; wait' - "${command[@]}"
row_of_stacks 'eight compilers'

# The program does almost nothing, so the difference between two runs is the compiling.
compiling() {
	local code

	command=("$@")
	start_cold
	code=$(files_of_command | xargs realpath | sort -u | xargs size -A |
		awk '$1 == ".text" { sum += $2 } END { print sum }')
	{ "$bench" immediate "$@" && "$bench" immediate "$@"; } 2>/dev/null |
		awk -v name="${1##*/}" -v code="$code" '{ time[NR] = $1 } END {
			cost = time[1] - time[2]
			printf "| %s | %.1f | %.1f | %.2f |\n", name, code / 1e6, cost / 1e6, cost / code
		}'
}

printf '\n| with its libraries | MB of code | compiling, millions | for each MB |\n'
echo '|---|--:|--:|--:|'
compiling /usr/bin/python3 -V
compiling /usr/bin/perl -v
compiling /usr/bin/sqlite3 -version
compiling "$cc1" --version /dev/null -quiet -o /dev/null

fresh_copies() {
	record -F 1000 -- bash -c 'for n in 1 2 3; do
		cp "$0" copy && ./copy -fpreprocessed -quiet "$1" -o - && rm copy; done' "$cc1" "$input"
}

fresh_copies
echo 0 >$immediate
stock=$(busy_milliseconds fresh_copies)
echo 1 >$immediate
ours=$(busy_milliseconds fresh_copies)
printf '\nWriting, running and deleting copies of cc1: %d ms, and %d ms under the stock walk.\n' \
	"$ours" "$stock"

start_tracer() { echo 1 >$option; }

# beside COPIES THREADS: add that many, to those of the last call.
copies=0
threads=0
beside() {
	local first again

	while ((copies < $1)); do
		cp "$cc1" "cc1-$((++copies))"
		"./cc1-$copies" -quiet -o /dev/null <&"$never" &
	done
	read -r < <(exec /usr/bin/python3 -uc 'import _thread, signal, sys
_thread.stack_size(32768)
for _ in range(int(sys.argv[1])):
    _thread.start_new_thread(signal.pause, ())
print()
signal.pause()' $(($2 - threads)))
	threads=$2
	sleep 1
	empty_tables
	first=$(microseconds start_tracer)
	echo 0 >$option
	again=$(microseconds start_tracer)
	echo 0 >$option
	echo "| $(($(size -A "$cc1" | awk '$1 == ".text" { print $2 }') * copies / 1000000)) |" \
		"$threads | $((first / 1000)) | $((again / 1000)) | $(($(counter table_bytes) / 1024)) |"
}

printf '\n| MB of code | threads | starting a tracer, ms | again | tables, KiB |\n'
echo '|--:|--:|--:|--:|--:|'
exec {never}< <(exec sleep infinity)
beside 3 1000
beside 27 10000
