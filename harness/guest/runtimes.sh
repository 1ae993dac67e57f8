#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2154
# In the guest: runtimes.sh SUBJECT... Both walks give whole stacks, with the right callers.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/../lib/record.sh"

# The judge reads Go's .debug_frame, but the kernel does not, so it may skip a caller there.
is_whole() {
	local never=by_tables

	[[ $1 != go-* && $1 != cgo* ]] || never=invented
	expect "$2" "$OUT/$1" 'stacks >= 1000' '100 * whole >= 99 * stacks' "$never == 0"
}

has_callers() {
	local chain status=0

	for chain in "${chains[@]}"; do
		awk -v walk="$2" -v chain="$chain" -f "$(dirname "$0")/../lib/chains.awk" \
			"$OUT/$1.stacks" || status=1
	done
	return $status
}

for name; do
	subject "$name"
	named=yes check "$name is recorded" measure "$OUT/$name" "$name" warm 1024 1200 immediate deferred
	for walk in deferred immediate; do
		check "$name, $walk: the stacks are whole" is_whole "$name" $walk
		((!${#chains[@]})) || check "$name, $walk: the callers are right" has_callers "$name" $walk
	done
done
