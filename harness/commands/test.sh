#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# test.sh [full]: build what the suites need, run them, and count their results. Without "full"
# or ONLY, it runs the quick ones.
. "$(dirname "$0")/../lib/common.sh"
. "$HARNESS/lib/table.sh"

chosen=()
declare -A built
for name in "${suites[@]}"; do
	[[ ${1:-} = full || ${ONLY:-} || ${tier_of[$name]} = quick ]] || continue
	[[ $name =~ ${ONLY:-.} && ($ARCH = x86 || ${arch_of[$name]} = "$ARCH") ]] || continue
	chosen+=("$name")
	for need in ${kernel_of[$name]#-} ${needs_of[$name]//,/ } guest; do
		key=${arch_of[$name]}-$need
		[[ $need != - && ! ${built[$key]:-} ]] || continue
		case $need in
		perf | selftests | host | runtimes | judge) command=("$need.sh") ;;
		guest | tools) command=(deps.sh "$need") ;;
		perf-base | selftests-64k) command=("${need%-*}.sh" "${need#*-}") ;;
		kvm) command=(kernel.sh "${kernel_of[$name]}" kvm) key+=-${kernel_of[$name]} ;;
		*) command=(kernel.sh "$need") ;;
		esac
		ARCH=${arch_of[$name]} "$HARNESS/build/${command[0]}" "${command[@]:1}"
		built[$key]=yes
	done
done
((${#chosen[@]})) || die "ONLY=$ONLY matches none of: ${suites[*]}"
# Install these first, because the suites run in parallel.
"$HARNESS/build/deps.sh" test lint profile unpack

run_suite() {
	local log=$BUILD/log/suite-$1.log start=$SECONDS status=0

	say "== Running the $1 suite"
	"$HARNESS/commands/suite.sh" "$1" >"$log" 2>&1 </dev/null || status=$?
	if ((status)) || ! grep -aqE '^(not )?ok' "$log"; then
		echo "not ok - the $1 suite ended with status $status" >>"$log"
	fi
	say "== The $1 suite took $((SECONDS - start))s"
	note_time "$start" "Running the $1 suite"
}

for name in "${chosen[@]}"; do
	(($(jobs -rp | wc -l) < JOBS)) || wait -n
	run_suite "$name" &
done
wait

cd "$BUILD/log"
logs=("${chosen[@]/#/suite-}")
logs=("${logs[@]/%/.log}")
for log in "${logs[@]}"; do
	if grep -aqE '^not ok|^ok.*# SKIP' "$log"; then
		echo "--- build/log/$log"
		grep -avE '^ok [^#]*$|^# +(RUN|OK) ' "$log" | tail -n 120
	fi
done
# A skipped test is not a pass.
awk '/^not ok/ { failed++ } /^ok/ { if (/# SKIP/) skipped++; else passed++ }
	END {
		printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped
		exit failed || skipped
	}' "${logs[@]}"
