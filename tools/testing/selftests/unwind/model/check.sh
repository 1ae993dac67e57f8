#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Check deferred.pml exhaustively with SPIN, and see it fail without each of its guards.
set -eu

model=$(realpath "$(dirname "$0")/deferred.pml")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# Prints SPIN's verdict on the model with these macros.
verify() {
	spin "$@" -a "$model" >/dev/null && cc -O1 -w -DSAFETY -DCOLLAPSE -o verifier pan.c &&
		./verifier -m100000 -w24
}

mapfile -t guards < <(grep -o 'NO_[A-Z][A-Z_]*' "$model" | sort -u)
echo "1..$((${#guards[@]} + 1))"
status=0
number=1

verdict=$(verify)
grep 'states, stored' <<<"$verdict" | sed 's/^ */# /'
if grep -q 'errors: 0' <<<"$verdict" && ! grep -qE 'too small|not completed' <<<"$verdict"; then
	echo "ok 1 the state machine keeps its promise"
else
	grep '^pan:' <<<"$verdict" | sed 's/^/# /'
	echo "not ok 1 the state machine keeps its promise"
	status=1
fi

for guard in "${guards[@]}"; do
	number=$((number + 1))
	if verify "-D$guard" | grep 'assertion violated' >/dev/null; then
		echo "ok $number it fails with $guard"
	else
		echo "not ok $number it fails with $guard"
		status=1
	fi
done
exit $status
