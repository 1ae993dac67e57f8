#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016
# programs.sh BENCH_PROGRAM C-FILE: what call chains cost Debian's programs, as rows of a table.
# The compilers are given C-FILE, which is preprocessed. This also runs on real hardware, as root.
set -euo pipefail

bench=$1
input=$(mktemp -p /dev/shm)
cap=/proc/sys/kernel/unwind_user_tables_kb
saved=$(<$cap)
trap 'rm "$input"; echo "$saved" >$cap' EXIT
cp "$2" "$input"
export PYTHONHASHSEED=0 PERL_HASH_SEED=0 LC_ALL=C

# row NAME COMMAND...: the baseline runs before and after the others, which gives the noise.
row() {
	local mode

	[[ $1 =~ ${PROGRAMS:-.} ]] || return 0
	"${@:2}" >/dev/null
	echo 0 >$cap
	echo "$saved" >$cap
	for mode in none defer defer dwarf immediate none; do
		"$bench" $mode "${@:2}" | tr '\n' ' '
		[[ $mode != defer ]] ||
			awk '$1 == "table_bytes" { printf "%s ", $2 }' /sys/kernel/debug/unwind_stats
	done | awk -v name="$1" '
		function cost(field) { return ($field - ($1 + $23) / 2) / $(field + 1) }
		{
			printf "| %s | %d | %.0f | %.0f | %.0f | %.0f | %.0f | %.0f | %.0f | %.0f |\n",
				name, $6, $12, cost(5), cost(10), cost(15), cost(19),
				($1 > $23 ? $1 - $23 : $23 - $1) / $2, $8 / 1000, $14 / 1024
		}'
}

row python3 /usr/bin/python3 -c 'import json, re
for _ in range(16):
    text = json.dumps({str(n): list(range(n % 50)) for n in range(400)})
    sorted(re.findall("[0-9]+", text), key=int), json.loads(text)'
row perl /usr/bin/perl -e 'for (1..150) {
	%h = map { $_ => "x$_" =~ s/\d/y/gr } 1..500; @k = sort keys %h }'
row sqlite3 /usr/bin/sqlite3 :memory: 'create table t(a, b); create index i on t(b);
	with recursive n(x) as (select 1 union all select x + 1 from n limit 40000)
	insert into t select x, printf("%x", x * 2654435761 % 4294967296) from n'
row cc1 "$(gcc -print-prog-name=cc1)" -fpreprocessed -quiet -O2 "$input" -o -
row 'bash, 60 times sort' /usr/bin/bash -c 'for n in {1..60}; do sort "$0"; done' "$input"
row clang clang -O2 -w -S -x cpp-output "$input" -o -
