#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317
# Check each model exhaustively with SPIN, and see it fail without each of its guards.
set -eu

models=("$(realpath "$(dirname "$0")")"/*.pml)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# Prints SPIN's verdict on the model with these macros.
verify() {
	spin "$@" -a "$model" >/dev/null && cc -O1 -w -DSAFETY -DCOLLAPSE -o verifier pan.c &&
		./verifier -m100000 -w24
}

status=0
number=0

# report TITLE COMMAND...
report() {
	if "${@:2}"; then
		echo "ok $((++number)) ${model##*/} $1"
	else
		echo "not ok $((++number)) ${model##*/} $1"
		status=1
	fi
}

holds() {
	local verdict

	verdict=$(verify)
	grep -E 'states, stored|^pan:' <<<"$verdict" | sed 's/^ */# /'
	grep -q 'errors: 0' <<<"$verdict" && ! grep -qE 'too small|not completed' <<<"$verdict"
}

fails_with() { verify "-D$1" | grep 'assertion violated' >/dev/null; }

for model in "${models[@]}"; do
	report "keeps the promise" holds
	mapfile -t guards < <(grep -o 'NO_[A-Z][A-Z_]*' "$model" | sort -u)
	for guard in "${guards[@]}"; do
		report "fails with $guard" fails_with "$guard"
	done
done
echo "1..$number"
exit $status
