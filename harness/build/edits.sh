#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# List the files in build/linux that were edited or added since it was assembled.
. "$(dirname "$0")/../lib/common.sh"

[[ -f $TREE.stamp ]] || exit 0
find "$TREE" -type f -cnewer "$TREE.stamp" ! -name '*~' ! -name '.*.sw?' ! -name '*.pyc' \
	-printf '%P\n' | sort | while read -r file; do
	was=$SOURCES/applied/$file
	[[ -e $was ]] || was=$BASE/$file
	cmp -s "$was" "$TREE/$file" || cmp -s "$TOP/$(source_of "$file")" "$TREE/$file" ||
		printf '%s\n' "$file"
done
