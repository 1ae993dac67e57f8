#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Bring build/linux up to date with the series, touching only the files that differ.
# build/applied remembers what was put there, so that an edit is never overwritten.
. "$(dirname "$0")/../lib/common.sh"

"$HARNESS/build/base.sh"
"$HARNESS/build/commits.sh"

edits=$("$HARNESS/build/edits.sh")
[[ ! $edits ]] || die "build/linux has edits; keep them with 'make save PATCH=<name>':
$edits"

if [[ ! -f $TREE.stamp ]]; then
	rm -rf "$TREE" "$SOURCES/applied"
	step tree "Copying the base to build${TREE#"$OUTPUT"}" cp -a --reflink=auto "$BASE" "$TREE"
fi

mkdir -p "$SOURCES/applied"
touch "$TREE.deleted"
{ series_git ls-files; cat "$TREE.deleted"; find "$SOURCES/applied" -type f -printf '%P\n'; } | sort -u |
while read -r file; do
	from=$COMMITS
	[[ -e $from/$file ]] || from=$BASE
	if [[ ! -e $from/$file ]]; then
		rm -f "$TREE/$file"
	elif ! cmp -s "$from/$file" "$TREE/$file"; then
		(cd "$from" && cp --parents --remove-destination "$file" "$TREE")
	fi
done
series_git diff --name-only --no-renames --diff-filter=D base HEAD >"$TREE.deleted"
(cd "$TREE" && xargs -rd '\n' rm -f <"$TREE.deleted")
rm -rf "$SOURCES/applied"
mkdir "$SOURCES/applied"
series_git checkout-index -a --prefix="$SOURCES/applied/"

# File times move in ticks, and edits.sh would miss an edit in the tick of the stamp.
touch "$TREE.stamp"
until touch "$SOURCES/applied" && [[ $SOURCES/applied -nt $TREE.stamp ]]; do
	sleep 0.01
done
