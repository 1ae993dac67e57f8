#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317
# Check with herd7 that the kernel's memory model forbids the outcome of each litmus test, and that
# it allows it without each ordering that is marked as needed.
set -eu

here=$(realpath "$(dirname "$0")")
weakened=$(mktemp --suffix .litmus)
trap 'rm "$weakened"' EXIT
cd "$here/../../../../../memory-model"

status=0
number=0

# expect RESULT FILE TITLE
expect() {
	if herd7 -conf linux-kernel.cfg "$2" | grep "^Observation .* $1 " >/dev/null; then
		echo "ok $((++number)) $3"
	else
		echo "not ok $((++number)) $3"
		status=1
	fi
}

for test in "$here"/*.litmus; do
	expect Never "$test" "${test##*/} holds"
	while IFS=: read -r line _ where; do
		sed -E -e "$line"'{
			s/(smp_[rw]?mb|synchronize_rcu)\(\);//
			s/smp_store_release\(/WRITE_ONCE(*/; s/rcu_assign_pointer/WRITE_ONCE/
			s/smp_load_acquire\(/READ_ONCE(*/; s/cmpxchg/cmpxchg_relaxed/
		}' "$test" >"$weakened"
		expect Sometimes "$weakened" "${test##*/} fails without the ordering in$where"
	done < <(grep -n '// needed:' "$test")
done
echo "1..$number"
exit $status
