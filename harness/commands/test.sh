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

declare -A built
left=()
for name in "${chosen[@]}"; do
	[[ ! -e $results/$name.log ]] || { say "== The $name suite has run already"; continue; }
	left+=("$name")
	for need in assemble ${kernel_of[$name]#-} ${needs_of[$name]//,/ } guest; do
		key=${linux_of[$name]}-${arch_of[$name]}-$need
		[[ $need != - && ! ${built[$key]:-} ]] || continue
		case $need in
		assemble | perf | unwind-tools | selftests | host | runtimes | judge | installed)
			command=("$need.sh")
			;;
		guest | tools) command=(deps.sh "$need") ;;
		perf-base | selftests-64k) command=("${need%-*}.sh" "${need#*-}") ;;
		kvm) command=(kernel.sh "${kernel_of[$name]}" kvm) key+=-${kernel_of[$name]} ;;
		*) command=(kernel.sh "$need") ;;
		esac
		ARCH=${arch_of[$name]} on_base "${linux_of[$name]}" \
			"$HARNESS/build/${command[0]}" "${command[@]:1}"
		built[$key]=yes
	done
done
# Install these first, because the suites run in parallel.
"$HARNESS/build/deps.sh" test lint profile unpack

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

# Bash has its background jobs ignore SIGINT. A suite that a signal has ended must leave no result.
set -m
trap 'jobs -rp | sed s/^/-/ | xargs -r kill --' EXIT
for name in "${left[@]}"; do
	(($(jobs -rp | wc -l) < JOBS)) || wait -n
	run_suite "$name" &
done
set +m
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
