#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Measure all that docs/performance.md shows. The tables and the plot go to build/out/bench.
. "$(dirname "$0")/../lib/common.sh"

export NAME=bench TIMEOUT=${TIMEOUT:-1800}
out=$BUILD/out/$NAME
kernels=(base default mainline)

"$HARNESS/build/deps.sh" bench
"$HARNESS/build/peer.sh" kernel
for kernel in "${kernels[@]}"; do
	"$HARNESS/build/kernel.sh" "$kernel"
done
"$HARNESS/build/perf.sh"
"$HARNESS/build/selftests.sh"
"$HARNESS/build/host.sh"
step timing "Building the walker for the host" \
	make -C "$TREE/$SELFTESTS/host" OUTPUT="$BUILD/host" "$BUILD/host/timing"

mkdir -p "$out"
for kernel in "${kernels[@]}"; do
	say "== Counting instructions on the $kernel kernel"
	KERNEL=$kernel ACCEL=icount "$HARNESS/commands/run.sh" \
		'harness/guest/bench.sh build/selftests/bench' | sed "s/^/$kernel\t/"
done >"$out/figures"

# Every case is one that our kernel has a figure for.
table() {
	awk -F '\t' '
		$1 == "default" && !seen[$2]++ { cases[++n] = $2 }
		{ figure[$1, $3, $2] = $4 }
		END {
			print "| case | 6.12 immediate | mainline deferred | ours immediate |" \
			      " ours deferred | ours by tables |\n|---|--:|--:|--:|--:|--:|"
			for (i = 1; i <= n; i++)
				printf "| %s | %s | %s | %s | %s | %s |\n", cases[i],
					figure["base", "immediate", cases[i]],
					figure["mainline", "deferred", cases[i]],
					figure["default", "immediate", cases[i]],
					figure["default", "deferred", cases[i]],
					figure["default", "tables", cases[i]]
		}' "$out/figures"
}

curve() {
	awk -F '\t' -v kernel="$1" -v column="$2" '
		$1 == kernel && $3 == column && $2 ~ /^depth [0-9]+$/ { print substr($2, 7), $4 }
		END { print "e" }' "$out/figures"
}

plot() {
	{
		echo 'set terminal svg size 720,420 background "white"; set key top left; set grid'
		echo 'set logscale xy; set xrange [6:1600]; set xtics (8, 32, 112, 320, 640, 1270)'
		echo 'set xlabel "frames"; set ylabel "instructions added to a sample"'
		echo 'plot "-" with linespoints title "mainline, deferred",' \
			'"-" with linespoints title "6.12, immediate",' \
			'"-" with linespoints title "ours, by tables",' \
			'"-" with linespoints title "ours, by frame pointers"'
		curve mainline deferred
		curve base immediate
		curve default tables
		curve default deferred
	} | gnuplot >"$out/depth.svg"
}

# perf script on a recording through which 2,000 threads sleep. The benchmark makes five runs.
stitching() {
	local samples

	printf '\n| samples | seconds | peak KiB | whole |\n|--:|--:|--:|--:|\n'
	for samples in 100000 1000000; do
		KERNEL=default "$HARNESS/commands/run.sh" "perf record -q -B -N -m 128M -o \$TMPDIR/data \
			-e syscalls:sys_enter_getppid,syscalls:sys_enter_pause --user-callchains \
			--call-graph fp,defer build/selftests/bench mode=off depth=8 threads=2000 \
			entries=$((samples / 5)) >/dev/null && cp \$TMPDIR/data \$OUT/sleepers.data"
		/usr/bin/time -o "$out/time" -f '%e | %M' "$BUILD/bin/perf" script -f -F ip \
			-i "$out/sleepers.data" | awk -v RS= 'NF > 3 { n++ } END { print n }' >"$out/whole"
		echo "| $samples | $(<"$out/time") | $(<"$out/whole") |"
	done
	rm "$out/sleepers.data"
}

plot
{
	table
	printf '\nNanoseconds for each frame, on the host:\n'
	"$BUILD/host/timing"
	say "== Stitching"
	stitching
} | tee "$out/tables.md"
say "The tables and the plot are in $out"
