#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A part of "make bench": the share of whole stacks of real programs in both walks and with DWARF,
# as a table. SUBJECTS is a regular expression that picks some of the programs.
. "$(dirname "$0")/../lib/common.sh"
. "$HARNESS/lib/subjects.sh"
. "$HARNESS/lib/stacks.sh"

export NAME=${NAME:-wholeness} TIMEOUT=${TIMEOUT:-3000}
out=$BUILD/out/$NAME

mapfile -t names < <(printf '%s\n' "${bench_subjects[@]}" | grep -E -e "${SUBJECTS:-.}")
((${#names[@]})) || die "SUBJECTS=$SUBJECTS matches none of: ${bench_subjects[*]}"
"$HARNESS/build/runtimes.sh" bench
record_walks deferred,immediate,dwarf 6 "${names[@]}"

echo '| program | deferred: samples | whole | immediate: samples | whole | DWARF: samples | whole |'
echo '|---|--:|--:|--:|--:|--:|--:|'
for name in "${names[@]}"; do
	read_stacks "$out/$name"
	# The copies of the stack take about 80 MB for each program.
	rm "$out/$name/data"
	printf '| %s |' "$name"
	for walk in deferred immediate dwarf; do
		count_whole "$out/$name" $walk | awk '{ printf " %d | %.1f%% |", $1, $1 ? 100 * $2 / $1 : 0 }'
	done
	echo
done
