#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the guest: false-callers.sh DIRECTORY, where the suite of that name has put its files.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/../lib/subjects.sh"

dir=$1
single_step=${SINGLE_STEP:-$BUILD/selftests/single_step}
cd "$TMPDIR" || exit

# few_false LEAST FILE...: add up the results of single_step. Fail unless LEAST heuristic stacks were
# checked, and under 0.1% of them have a false caller. The same must hold for all stacks, because a
# heuristic can also lead a walk astray and so end it. Those with a miss are among them.
few_false() {
	awk -v least="$1" '
	function passes(kind, least) {
		printf "# %s stacks: %d checked, %d short, %d with a false caller (%.3f%%)\n", kind,
			checked[kind], short[kind], wrong[kind],
			checked[kind] ? 100 * wrong[kind] / checked[kind] : 0
		if (checked[kind] < least)
			print "too few stacks were checked: " kind
		else if (1000 * wrong[kind] >= checked[kind])
			print "too many stacks have a false caller: " kind
		else
			return 1
	}
	$1 == "immediate" || $1 == "deferred" {
		checked[$2] += $3 + $4 + $5 + $6
		short[$2] += $4
		wrong[$2] += $5
	}
	END { exit passes("heuristic", least) + passes("all", least) != 2 }' "${@:2}"
}

# measure FILE ARGUMENT...: run single_step, and judge what it has written to FILE. The bursts
# are few and random, so add further runs to that file while too few stacks have been checked.
measure() {
	for _ in 1 2 3; do
		"$single_step" "${@:2}" >>"$1" || { cat "$1"; return 1; }
		[[ $(few_false 500 "$1") = *'too few'* ]] || break
	done
	sed '/^# /!s/^/# /' "$1"
	few_false 500 "$1"
}

check "a program with a right table has no false callers" \
	measure right -t 3 -d 500 "$dir/right-table"
check "a table that names a stale return address is found out" \
	refuses 'too many stacks have a false caller: heuristic' \
	measure wrong -t 3 -d 500 "$dir/wrong-table"

for name in gmp-powmod gmp-factorial; do
	subject $name
	check "$name" measure $name.result -t 30 -d 4000 "${command[@]}"
done
check cjpeg measure cjpeg.result -t 20 -d 50 cjpeg -quality 90 "$BUILD/runtimes/picture.ppm"
check djpeg measure djpeg.result -t 20 -d 50 djpeg "$dir/picture.jpg"
check "zstd -d" measure zstd.result -t 25 -d 200 \
	zstd -qdc --no-asyncio "$dir"/small.zst{,,,,,,,,,}{,,,,,,,,,}{,,,,}
check "static musl" measure musl.result -t 40 -b 1000 "$dir/musl"
check "under 0.1% of 10,000 or more heuristic stacks have a false caller" few_false 10000 ./*.result
