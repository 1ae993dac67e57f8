#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Language runtimes, musl and assembly: both walks give whole stacks, with the right callers.
# SUBJECTS is a regular expression that picks some of the programs.
. "$(dirname "$0")/../lib/common.sh"
. "$HARNESS/lib/tap.sh"
. "$HARNESS/lib/subjects.sh"
. "$HARNESS/lib/stacks.sh"

export KERNEL=${KERNEL:-default} NAME=${NAME:-runtimes} TIMEOUT=3000
out=$BUILD/out/$NAME

is_whole() {
	local all whole

	read -r all whole < <(count_whole "$out/$1" "$2")
	echo "# $whole of $all stacks are whole"
	short_ends "$out/$1" "$2"
	((all >= 300 && 100 * whole >= 99 * all))
}

has_callers() {
	local chain status=0

	subject "$1" && ((${#chains[@]})) || return
	for chain in "${chains[@]}"; do
		awk -v walk="$2" -v chain="$chain" -f "$HARNESS/lib/chains.awk" "$out/$1/stacks" ||
			status=1
	done
	return $status
}

mapfile -t names < <(printf '%s\n' "${suite_subjects[@]}" | grep -E -e "${SUBJECTS:-.}")
((${#names[@]})) || die "SUBJECTS=$SUBJECTS matches none of: ${suite_subjects[*]}"
record_walks deferred,immediate 6 "${names[@]}"
for name in "${names[@]}"; do
	check "$name is recorded" read_stacks "$out/$name"
	for walk in deferred immediate; do
		check "$name, $walk: the stacks are whole" is_whole "$name" $walk
		check "$name, $walk: the callers are right" has_callers "$name" $walk
	done
done
