#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# test.sh [full]: build what the suites need, run them, and count their results. Without "full"
# or ONLY, it runs the gate.
. "$(dirname "$0")/../lib/common.sh"

# Each suite is followed by what it needs built. The longest come first. A suite runs for arm64 if
# its name says so, and else for x86-64.
gate=(
	'arm64 default selftests'
	'default default selftests perf'
	'perf default perf judge'
	'lint default'
	'commands default perf'
	'parsers selftests host'
	'workloads default perf judge'
	'accuracy default judge'
	'arm64-lint default'
	'series'
)
slow=(
	'debug debug selftests'
	'parsers-system host'
	'arm64-programs default perf judge'
	'bcc default tools judge'
	'first-hit default tools judge'
	'distro-perf default tools judge'
	'runtimes default judge runtimes'
	'accuracy-rest default judge'
	'arm64-accuracy default judge'
	'hidden-tables default judge'
	'arm64-debug debug selftests'
	'arm64-tracers default judge'
	'arm64-rest default selftests perf'
	'arm64-64k 64k selftests-64k'
	'tracers default tools judge'
	'false-callers default selftests runtimes'
	'debug-rest debug selftests'
	'perf-rest default perf'
	'default-rest default selftests'
	'kvm default debug default-kvm debug-kvm selftests'
	'btf btf selftests'
	'arm64-commands default perf'
	'arm64-rows host'
	'perf-version1 default perf'
	'perf-compat default off perf perf-base'
	'litmus'
)
suites=("${gate[@]}")
[[ ${1:-} != full && ! ${ONLY:-} ]] || suites=("${slow[@]}" "${gate[@]}")

# for_suite NAME COMMAND...
for_suite() { ARCH=$([[ $1 = arm64* ]] && echo arm64 || echo x86) "${@:2}"; }

chosen=()
declare -A built
for suite in "${suites[@]}"; do
	read -r name needs <<<"$suite"
	[[ $name =~ ${ONLY:-.} ]] || continue
	[[ $ARCH = x86 || $name = arm64* ]] || continue
	chosen+=("$name")
	for need in $needs guest; do
		key=$(for_suite "$name" printenv ARCH)-$need
		[[ ! ${built[$key]:-} ]] || continue
		case $need in
		perf | selftests | host | runtimes | judge) command=("$need.sh") ;;
		guest | tools) command=(deps.sh "$need") ;;
		perf-base | selftests-64k) command=("${need%-*}.sh" "${need#*-}") ;;
		*-kvm) command=(kernel.sh "${need%-kvm}" kvm) ;;
		*) command=(kernel.sh "$need") ;;
		esac
		for_suite "$name" "$HARNESS/build/${command[0]}" "${command[@]:1}"
		built[$key]=yes
	done
done
((${#chosen[@]})) || die "ONLY=$ONLY matches none of: ${suites[*]%% *}"
# Install these first, because the suites run in parallel.
"$HARNESS/build/deps.sh" test lint profile peer

run_suite() {
	local log=$BUILD/log/suite-$1.log start=$SECONDS status=0

	say "== Running the $1 suite"
	for_suite "$1" "$HARNESS/suites/$1.sh" >"$log" 2>&1 </dev/null || status=$?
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
