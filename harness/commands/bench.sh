#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Measure what docs/performance.md shows, or the parts that match ONLY. The tables and the plot go
# to build/out/bench.
. "$(dirname "$0")/../lib/common.sh"
. "$HARNESS/lib/subjects.sh"

export NAME=bench TIMEOUT=${TIMEOUT:-3000}
out=$BUILD/out/$NAME

# The last option keeps out the attributes that only one of the two compilers knows.
compiler_input() {
	cat "$BASE"/scripts/dtc/libfdt/fdt{,_ro,_rw}.c |
		gcc -E -P -I"$BASE/scripts/dtc/libfdt" - -D'__malloc__(...)=' >"$out/input.i"
}

programs() {
	compiler_input
	echo '| program | samples | mean depth | first run: immediate | deferred |' \
		'second run: immediate | deferred | 8 KiB copy | copy without a fault | stock walk |' \
		'noise | deferred: misses in the second run | longest stall, millions | tables, KiB |' \
		'immediate: tables, KiB |'
	echo '|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|'
	# shellcheck disable=SC2016
	KERNEL=default ACCEL=icount "$HARNESS/commands/run.sh" \
		'harness/guest/programs.sh "$BUILD/selftests/bench_program" "$OUT/input.i"'
}

first() {
	compiler_input
	"$HARNESS/build/deps.sh" tools
	# shellcheck disable=SC2016
	KERNEL=default ACCEL=icount "$HARNESS/commands/run.sh" \
		'harness/guest/first-run.sh "$BUILD/selftests/bench_program" "$OUT/input.i"'
}

blocked() { KERNEL=default ACCEL=icount "$HARNESS/commands/run.sh" harness/guest/blocked.sh; }

sizes() {
	local file files=("$ROOT/usr/lib/$TRIPLET/libc.so.6" "$ROOT/usr/bin/python3")

	[[ $ROOT ]] || files+=("$(gcc -print-prog-name=cc1)")
	printf '| file | rows | compiled bytes | bytes a row | .eh_frame bytes |\n|---|--:|--:|--:|--:|\n'
	for file in "${files[@]}"; do
		readelf --debug-dump=no-follow-links,frames-interp "$file" |
			"$BUILD/host/compare" eh_frame "$file" |
			awk -v name="${file##*/}" \
				-v original="$(size -A "$file" | awk '$1 == ".eh_frame" { print $2 }')" '
			{ printf "| %s | %d | %d | %.1f | %d |\n", name, $3, $(NF - 1), $(NF - 1) / $3, original }'
	done
}

# nginx is unpacked and not installed, because its package starts a server.
load() {
	local dir=$BUILD/nginx

	if [[ ! -x $dir/usr/sbin/nginx ]]; then
		mkdir -p "$dir"
		(cd "$dir" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download nginx &&
			dpkg-deb -x nginx_*.deb . && rm nginx_*.deb)
	fi
	KERNEL=default ACCEL=icount "$HARNESS/commands/run.sh" \
		"harness/guest/load.sh $BUILD/selftests/bench_load $dir/usr/sbin/nginx"
}

# count KERNEL [NAME]: run the microbenchmark there.
count() {
	"$HARNESS/build/kernel.sh" "$1"
	KERNEL=$1 ACCEL=icount "$HARNESS/commands/run.sh" \
		"harness/guest/bench.sh $BUILD/selftests/bench" |
		sed "s/^/${2:-$1}\t/" >"$out/figures-${2:-$1}"
}

# The figures of the other kernels do not depend on the series, so earlier ones are used too.
figures() { cat "$out"/figures-*; }

# Every case is one that our kernel has a figure for.
table() {
	awk -F '\t' '
		$1 == "default" && !seen[$2]++ { cases[++n] = $2 }
		{ figure[$1, $3, $2] = $4 }
		END {
			print "| case | stock walk | mainline deferred | ours immediate |" \
			      " ours deferred | ours by tables | immediate by tables |"
			print "|---|--:|--:|--:|--:|--:|--:|"
			for (i = 1; i <= n; i++)
				printf "| %s | %s | %s | %s | %s | %s | %s |\n", cases[i],
					figure["base", "immediate", cases[i]],
					figure["mainline", "deferred", cases[i]],
					figure["default", "immediate", cases[i]],
					figure["default", "deferred", cases[i]],
					figure["default", "tables", cases[i]],
					figure["default", "immediate-tables", cases[i]]
		}' <(figures)
}

curve() {
	awk -F '\t' -v kernel="$1" -v column="$2" '
		$1 == kernel && $3 == column && $2 ~ /^depth [0-9]+$/ { print substr($2, 7), $4 }
		END { print "e" }' <(figures)
}

plot() {
	{
		echo 'set terminal svg size 720,420 background "white"; set key top left; set grid'
		echo 'set logscale xy; set xrange [6:1600]; set xtics (8, 32, 112, 320, 640, 1270)'
		echo 'set xlabel "frames"; set ylabel "instructions added to a sample"'
		echo 'plot "-" with linespoints title "mainline, deferred",' \
			'"-" with linespoints title "stock walk",' \
			'"-" with linespoints title "ours, deferred by tables",' \
			'"-" with linespoints title "ours, immediate by tables",' \
			'"-" with linespoints title "ours, deferred by frame pointers"'
		curve mainline deferred
		curve base immediate
		curve default tables
		curve default immediate-tables
		curve default deferred
	} | gnuplot >"$out/depth.svg"
}

# perf script on a recording through which 2,000 threads sleep. The benchmark makes five runs.
stitching() {
	local samples

	printf '| samples | seconds | peak KiB | with frames |\n|--:|--:|--:|--:|\n'
	for samples in 100000 1000000; do
		KERNEL=default "$HARNESS/commands/run.sh" "perf record -q -B -N -m 128M -o \$TMPDIR/data \
			-e syscalls:sys_enter_getppid,syscalls:sys_enter_pause --user-callchains \
			--call-graph fp,defer $BUILD/selftests/bench mode=off depth=8 threads=2000 \
			entries=$((samples / 5)) >/dev/null && cp \$TMPDIR/data \$OUT/sleepers.data"
		/usr/bin/time -o "$out/time" -f '%e | %M' "$BUILD/bin/perf" script -f -F ip \
			-i "$out/sleepers.data" | awk -v RS= 'NF > 3 { n++ } END { print n }' >"$out/joined"
		echo "| $samples | $(<"$out/time") | $(<"$out/joined") |"
	done
	rm "$out/sleepers.data"
}

peers() {
	count base
	on_base mainline "$HARNESS/build/base.sh"
	on_base mainline count base mainline
}

micro() {
	count default
	[[ $ARCH != x86 ]] || plot
	table
}

host() {
	step timing "Building the walker for the host" \
		make -C "$TREE/$SELFTESTS/host" OUTPUT="$BUILD/host" "$BUILD/host/timing"
	echo 'Nanoseconds for each frame, on the host:'
	"$BUILD/host/timing"
}

compiler() {
	local files=("$ROOT"/usr/{bin/{python3,perl},lib/"$TRIPLET"/{libsqlite3.so.0,libc.so.6}})

	[[ $ROOT ]] || files+=("$(gcc -print-prog-name=cc1)")
	step compile-bench "Building the compiler for the host" make -C "$TREE/$SELFTESTS/host" \
		ARCH="$ARCH" OUTPUT="$BUILD/host" "$BUILD/host/compile_bench"
	"$BUILD/host/compile_bench" -i "${files[@]}"
}

# in_table SCRIPT NAME...: run a script of harness/guest on those programs that match SUBJECTS.
in_table() {
	pick "${@:2}"
	KERNEL=default NAME=$1 "$HARNESS/commands/run.sh" "harness/guest/$1.sh ${names[*]}"
}

# Libraries choose their assembly by the CPU's model and features, so the guest gets a real one's.
wholeness() {
	"$HARNESS/build/runtimes.sh" bench
	GUEST_CPU=Skylake-Client in_table wholeness "${bench_subjects[@]}"
}

generated() {
	"$HARNESS/build/runtimes.sh"
	in_table generated "${generated_subjects[@]}" >&2
	echo '| program | deferred: stacks | exact | plausible | short | false |' \
		'immediate: stacks | exact | plausible | short | false |'
	echo '|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|'
	cat "$BUILD/out/generated/generated.md"
}

jits() {
	"$HARNESS/build/runtimes.sh"
	KERNEL=default ACCEL=icount "$HARNESS/commands/run.sh" \
		"harness/guest/jits.sh $BUILD/selftests/bench_program"
}

hidden() { in_table hidden-figures "${programs[@]}"; }

all=(programs first wholeness generated jits hidden sizes load blocked peers micro host compiler stitching)
[[ $ARCH = x86 ]] || all=(programs generated sizes micro compiler)
[[ $ARCH = x86 ]] || generated_subjects=("${jit_subjects[@]}")
parts=$(printf '%s\n' "${all[@]}" | grep -E -e "${ONLY:-.}") ||
	die "ONLY=$ONLY matches none of: ${all[*]}"
"$HARNESS/build/deps.sh" bench
"$HARNESS/build/kernel.sh" default
for what in perf selftests host judge; do
	"$HARNESS/build/$what.sh"
done
mkdir -p "$out"
for part in $parts; do
	say "== Measuring: $part"
	$part
	echo
done | tee "$out/tables.md"
say "The results are in $out"
