#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016
# programs.sh BENCH_PROGRAM C-FILE: what call chains cost Debian's programs, as rows of a table.
# The compilers are given C-FILE, which is preprocessed. This also runs on real hardware, as root.
set -euo pipefail
. "$(dirname "$0")/../lib/tables.sh"

bench=$1
input=$(mktemp -p /dev/shm)
immediate=/proc/sys/kernel/unwind_user_immediate
percent=/proc/sys/kernel/perf_cpu_time_max_percent
restore="echo $(<"$tables_kb") >$tables_kb; echo $(<$immediate) >$immediate"
restore+="; echo $(<$percent) >$percent"
trap 'rm "$input"; eval "$restore"' EXIT
# Each run must get all of its samples, so none may be throttled.
echo 0 >$percent
cp "$2" "$input"
export PYTHONHASHSEED=0 PERL_HASH_SEED=0 LC_ALL=C

# row NAME COMMAND...: each figure is net of runs without call chains, two of which give the noise.
# The stall is taken from a second first run, with all files in the page cache.
row() {
	local bytes misses mode

	"${@:2}" >/dev/null
	empty_tables
	{
		"$bench" defer "${@:2}"
		misses=$(counter table_misses)
		"$bench" defer "${@:2}"
		misses=$(($(counter table_misses) - misses))
		bytes=$(counter table_bytes)
		echo 0 >$immediate
		for mode in none dwarf immediate none; do
			"$bench" $mode "${@:2}"
		done
		echo 1 >$immediate
		empty_tables
		{ echo "$2"; ldd "$2" | grep -o '/[^ ]*'; } | xargs -d '\n' cat >/dev/null
		"$bench" defer "${@:2}"
		"$bench" -r none "${@:2}"
		"$bench" -r dwarf "${@:2}"
		echo "$bytes $misses"
		empty_tables
		"$bench" immediate "${@:2}"
		"$bench" immediate "${@:2}"
		counter table_bytes
	} | awk -v name="$1" '
		function cost(run) { return (time[run] - (time[3] + time[6]) / 2) / samples[run] }
		{ time[NR] = $1; samples[NR] = $2; depth[NR] = $3; stall[NR] = $4 }
		END {
			printf "| %s | %d | %.0f | ", name, samples[1], depth[2]
			printf "%.0f | %.0f | %.0f | %.0f | ", cost(11), cost(1), cost(12), cost(2)
			printf "%.0f | %.0f | %.0f | ", (time[9] - time[8]) / samples[9], cost(4), cost(5)
			printf "%.0f | %d | %.1f | ", sqrt((time[3] - time[6]) ^ 2) / samples[3],
				samples[10], stall[7] / 1e6
			printf "%.0f | %.0f |\n", time[10] / 1024, time[13] / 1024
		}'
}

row python3 /usr/bin/python3 -c 'import json, re
for _ in range(24):
    text = json.dumps({str(n): list(range(n % 50)) for n in range(400)})
    sorted(re.findall("[0-9]+", text), key=int), json.loads(text)'
row perl /usr/bin/perl -e 'for (1..200) {
	%h = map { $_ => "x$_" =~ s/\d/y/gr } 1..500; @k = sort keys %h }'
row sqlite3 /usr/bin/sqlite3 :memory: 'create table t(a, b); create index i on t(b);
	with recursive n(x) as (select 1 union all select x + 1 from n limit 100000)
	insert into t select x, printf("%x", x * 2654435761 % 4294967296) from n'
[[ ! -x /usr/bin/gcc ]] ||
	row cc1 "$(gcc -print-prog-name=cc1)" -fpreprocessed -quiet -O2 -frandom-seed=1 "$input" -o -
row 'bash, 60 times sort' /usr/bin/bash -c \
	'for n in {1..60}; do sort "$0" "$0" "$0" "$0" "$0"; done' "$input"
[[ ! -x /usr/bin/clang ]] || row clang /usr/bin/clang -O2 -w -S -x cpp-output "$input" -o -
