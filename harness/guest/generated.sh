#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2154
# In the guest: generated.sh SUBJECT... From empty tables, both walks give whole stacks through
# generated code. The figures are also written to generated.md, as the rows of a table.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/../lib/record.sh"

is_whole() {
	local conditions=("100 * whole >= $least_whole * stacks" '1000 * false <= stacks')

	# The JVM has an account of its frames, but some stacks run beyond their copy.
	[[ $1 != java* ]] || conditions+=('100 * exact >= 85 * stacks')
	expect "$2" "$OUT/$1" 'stacks >= 500' "${conditions[@]}"
}

rm -f "$OUT/generated.md"
for name; do
	subject "$name"
	# Under emulation, exec cannot compile all of node in its second.
	[[ $ready ]] && state=warm || state=first
	named=${chains:+yes} check "$name is recorded" \
		measure "$OUT/$name" "$name" "$state" 127 "${samples:-1200}" immediate deferred
	for walk in deferred immediate; do
		check "$name, $walk: the stacks are whole" is_whole "$name" $walk
		((!${#chains[@]})) || check "$name, $walk: the callers are right" has_callers "$name" $walk
	done
	echo "| $name |$(for walk in deferred immediate; do
		figures $walk "$OUT/$name" exact plausible short false
	done)" >>"$OUT/generated.md"
done
