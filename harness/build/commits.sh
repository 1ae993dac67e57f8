#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Turn patches/ and the new files into commits in build/commits, one for each patch.
. "$(dirname "$0")/../lib/common.sh"

cd "$TOP"
sources=$({ new_files; patch_names | sed 's|.*|patches/&.patch|'; } |
	sed "${OWN:+p; s|^|$OWN|}" | while read -r file; do [[ ! -e $file ]] || echo "$file"; done)
stamp=$({ cat "$BASE.stamp" "${OWN}patches/series"; xargs cksum <<<"$sources"; } | cksum)
[[ ! -f $COMMITS/.git/stamp || $(<"$COMMITS/.git/stamp") != "$stamp" ]] || exit 0

twice=$(new_files | sort | uniq -d)
[[ ! $twice ]] || die "more than one patch brings in $twice"

rm -rf "$COMMITS"
git init -q -b series "$COMMITS"
for name in $(patch_names); do
	diff_of "$name" | sed -n 's|^--- a/||p'
done | sort -u | while read -r file; do
	[[ ! -e $BASE/$file ]] || (cd "$BASE" && cp --parents "$file" "$COMMITS")
done
series_git add -Af
series_git commit -q --allow-empty -m "Linux $UPSTREAM.y"
series_git tag base

for name in $(patch_names); do
	files=$(files_of "$name")
	[[ ! $files ]] || for file in $files; do source_of "$file"; done |
		tar -c -T - | tar -x -C "$COMMITS" --no-same-owner --transform "s|^$OWN||"
	diff_of "$name" | series_git apply --allow-empty --recount --whitespace=nowarn ||
		die "the patch $name does not apply to Linux $(version_of "$BASE")"
	series_git add -Af
	message_of "$name" | series_git commit -q --allow-empty -F -
done
printf '%s\n' "$stamp" >"$COMMITS/.git/stamp"
