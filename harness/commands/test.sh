#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# test.sh [full|deb]: build what the suites of that tier need, run them, and count their results.
# "full" includes the quick suites, which are the default. ONLY picks from both of these.
#
# An interrupted run of "full" or "deb" resumes, unless a source has changed since. It keeps the
# result of each suite that has ended, also of one that has failed.
. "$(dirname "$0")/../lib/common.sh"
. "$HARNESS/lib/table.sh"

tiers=${1:-quick}
[[ $tiers = deb || ($tiers = quick && ! ${ONLY:-} && $LINUX != mainline) ]] || tiers='quick full'
offered=()
chosen=()
for name in "${suites[@]}"; do
	[[ $tiers = *${tier_of[$name]}* && ($ARCH = x86 || ${arch_of[$name]} = "$ARCH") ]] || continue
	[[ $LINUX != mainline || ${linux_of[$name]} = mainline ]] || continue
	offered+=("$name")
	[[ ! $name =~ ${ONLY:-.} ]] || chosen+=("$name")
done
((${#offered[@]})) || die "make check-deb is only for 6.12 on x86-64"
((${#chosen[@]})) || die "ONLY=$ONLY matches none of: ${offered[*]}"

inputs() {
	cat "$COMMITS/.git/stamp" "$TOP"/{Makefile,README.md,docs/install.md}
	find "$HARNESS" "$TOP/mainline" -type f -print0 | sort -z | xargs -0 cat
	[[ $tiers != deb || ! -d $BUILD/deb ]] || ls "$BUILD/deb"
	echo "${chosen[*]} ${ACCEL:-} ${BOOT:-} ${GUEST_CPU:-} ${SUBJECTS:-}"
}

# This directory has the output of the suites that have ended.
results=$BUILD/log/unfinished-${1:-quick}
stamp=$(inputs | cksum)
[[ ${1:-} && -f $results/stamp && $(<"$results/stamp") = "$stamp" ]] || rm -rf "$results"
mkdir -p "$results"
echo "$stamp" >"$results/stamp"

declare -A built with_kvm
# build SUITE SCRIPT ARGUMENT...: run that script of harness/build, once for a base and architecture.
build() {
	local key="${linux_of[$1]} ${arch_of[$1]} ${*:2}"

	[[ ${built[$key]:-} ]] ||
		ARCH=${arch_of[$1]} on_base "${linux_of[$1]}" "$HARNESS/build/$2" "${@:3}" >&2
	built[$key]=yes
}

# All but the kernels comes first, because it changes the files that the guests run on.
# An installation may upgrade a program, so these come before any build that copies one.
"$HARNESS/build/deps.sh" kernel test lint profile unpack
left=()
for name in "${chosen[@]}"; do
	[[ ! -e $results/$name.log ]] || { say "== The $name suite has run already"; continue; }
	left+=("$name")
	for need in assemble ${needs_of[$name]//,/ } guest; do
		case $need in
		-) ;;
		kvm) with_kvm[${linux_of[$name]} ${arch_of[$name]} ${kernel_of[$name]}]=kvm ;;
		guest | tools | btf) build "$name" deps.sh "$need" ;;
		perf-base | selftests-64k) build "$name" "${need%-*}.sh" "${need#*-}" ;;
		*) build "$name" "$need.sh" ;;
		esac
	done
done

# Build the kernels in the CPU time that the suites leave, and print each suite that can start.
build_kernels() {
	local name kernel kernels

	chrt --idle --pid 0 $BASHPID
	for name in "${left[@]}"; do
		kernels=${kernel_of[$name]#-}
		for kernel in ${kernels//,/ }; do
			build "$name" kernel.sh "$kernel" \
				"${with_kvm[${linux_of[$name]} ${arch_of[$name]} $kernel]:-}"
		done
		echo "$name"
	done
}

run_suite() {
	local log=$BUILD/log/suite-$1.log start=$SECONDS status=0

	say "== Running the $1 suite"
	"$HARNESS/commands/suite.sh" "$1" >"$log" 2>&1 </dev/null || status=$?
	if ((status)) || ! grep -aqE '^(not )?ok' "$log"; then
		echo "not ok - the $1 suite ended with status $status" >>"$log"
	fi
	cp "$log" "$results/$1.new" && sync "$results/$1.new" && mv "$results/$1".{new,log}
	say "== The $1 suite took $((SECONDS - start))s"
	note_time "$start" "Running the $1 suite"
}

exec {ready}< <(build_kernels)
builder=$!
# Bash has its background jobs ignore SIGINT. A suite that a signal has ended must leave no result.
set -m
trap 'jobs -rp | sed s/^/-/ | xargs -r kill --' EXIT
while read -ru "$ready" name; do
	until (($(jobs -rp | wc -l) < JOBS)); do wait -n; done
	run_suite "$name" {ready}<&- &
done
set +m
wait "$builder"
wait

# failures LOG: each test that failed or was skipped, after what it printed.
failures() {
	awk '{ output = output $0 "\n" }
		/^not ok|^ok.*# SKIP/ { printf "%s", output }
		/^(not )?ok/ { output = "" }' "$1"
}

logs=()
for name in "${chosen[@]}"; do
	logs+=("$results/$name.log")
	if grep -aqE '^not ok|^ok.*# SKIP' "$results/$name.log"; then
		echo "--- build${BUILD#"$OUTPUT"}/log/suite-$name.log"
		failures "$results/$name.log" | tail -n 120
	fi
done
rm "$results/stamp"
# A skipped test is not a pass.
awk '/^not ok/ { failed++ } /^ok/ { if (/# SKIP/) skipped++; else passed++ }
	END {
		printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped
		exit failed || skipped
	}' "${logs[@]}"
