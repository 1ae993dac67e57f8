#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the guest: hidden-figures.sh PROGRAM... The verdicts on both walks when the kernel finds no
# unwind tables, as a table.
. "$(dirname "$0")/../lib/record.sh"

status=0
echo '| program | depth limit | deferred: samples | exact | short | false | outside code |' \
	'immediate: samples | exact | short | false | outside code |'
echo '|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|'
for name; do
	for depth in 4 8 127; do
		report=$OUT/$name-$depth
		printf '| %s | %d |' "$name" $depth
		measure "$report" "$name" hidden $depth 2000 immediate deferred >&2 &&
			figures deferred "$report" exact short false outside_code &&
			figures immediate "$report" exact short false outside_code || status=1
		echo
	done
done
exit $status
