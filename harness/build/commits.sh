#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Turn patches/ and the new files into commits in build/commits, one for each patch.
. "$(dirname "$0")/../lib/common.sh"

cd "$TOP"
stamp=$({ cat "$BASE.stamp" patches/series; patch_names | sed 's|.*|patches/&.patch|'; } | cksum)
stamp+=$({ patch_names | sed 's|.*|patches/&.patch|'; new_files; } | xargs -r cksum | cksum)
[[ ! -f $COMMITS/.git/stamp || $(<"$COMMITS/.git/stamp") != "$stamp" ]] || exit 0

twice=$(new_files | sort | uniq -d)
[[ ! $twice ]] || die "more than one patch brings in $twice"

rm -rf "$COMMITS"
git init -q -b series "$COMMITS"
for name in $(patch_names); do
	sed -n 's|^--- a/||p' "patches/$name.patch"
done | sort -u | while read -r file; do
	[[ ! -e $BASE/$file ]] || (cd "$BASE" && cp --parents "$file" "$COMMITS")
done
series_git add -Af
series_git commit -q --allow-empty -m 'Linux 6.12.y'
series_git tag base

for name in $(patch_names); do
	patch=$TOP/patches/$name.patch
	files_of "$name" | xargs -r cp --parents -t "$COMMITS"
	series_git apply --allow-empty --recount --whitespace=nowarn "$patch" ||
		die "patches/$name.patch does not apply to this base"
	series_git add -Af
	sed '/^---$/,$d' "$patch" | series_git commit -q --allow-empty -F -
done
printf '%s\n' "$stamp" >"$COMMITS/.git/stamp"
