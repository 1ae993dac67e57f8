#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the guest: wholeness.sh SUBJECT... The verdicts on both walks, as a table. Its last column is
# the share of the immediate walk's samples that libdw unwinds to the end from the stack copy.
. "$(dirname "$0")/../lib/record.sh"

usual_period=5000000
status=0
echo '| program | deferred: samples | exact | plausible | short | false |' \
	'immediate: samples | exact | plausible | short | false | DWARF: complete |'
echo '|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|'
for name; do
	printf '| %s |' "$name"
	named=yes measure "$OUT/$name" "$name" warm 1024 1200 immediate deferred >&2 &&
		figures deferred "$OUT/$name" exact plausible short false &&
		figures immediate "$OUT/$name" exact plausible short false complete || status=1
	echo
done
exit $status
