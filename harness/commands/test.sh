#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# test.sh [full]: build what the suites need, run them, and count their results. Without "full"
# or ONLY, it runs the gate.
. "$(dirname "$0")/../lib/common.sh"

# Each suite is followed by what it needs built. The longest come first.
gate=(
	'debug debug selftests'
	'default default selftests perf'
	'perf default perf'
	'lint default'
	'commands default perf'
	'parsers selftests host'
	'workloads default perf'
	'series'
)
slow=(
	'parsers-system host'
	'bcc default tools'
	'distro-perf default tools'
	'runtimes default perf runtimes'
	'tracers default'
	'false-callers default selftests runtimes'
	'debug-rest debug selftests'
	'perf-rest default perf'
	'default-rest default selftests'
	'kvm default debug default-kvm debug-kvm selftests'
	'btf btf selftests'
	'perf-version1 default perf'
	'perf-compat default off perf perf-base'
)
suites=("${gate[@]}")
[[ ${1:-} != full && ! ${ONLY:-} ]] || suites=("${gate[0]}" "${slow[@]}" "${gate[@]:1}")

chosen=()
declare -A built
for suite in "${suites[@]}"; do
	read -r name needs <<<"$suite"
	[[ $name =~ ${ONLY:-.} ]] || continue
	chosen+=("$name")
	for need in $needs; do
		[[ ! ${built[$need]:-} ]] || continue
		case $need in
		perf | selftests | host | runtimes) "$HARNESS/build/$need.sh" ;;
		tools) "$HARNESS/build/deps.sh" tools ;;
		perf-base) "$HARNESS/build/perf.sh" base ;;
		*-kvm) "$HARNESS/build/kernel.sh" "${need%-kvm}" kvm ;;
		*) "$HARNESS/build/kernel.sh" "$need" ;;
		esac
		built[$need]=yes
	done
done
((${#chosen[@]})) || die "ONLY=$ONLY matches none of: ${suites[*]%% *}"
# Install these first, because the suites run in parallel.
"$HARNESS/build/deps.sh" guest test lint profile

run_suite() {
	local log=$BUILD/log/suite-$1.log start=$SECONDS status=0

	say "== Running the $1 suite"
	"$HARNESS/suites/$1.sh" >"$log" 2>&1 </dev/null || status=$?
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
