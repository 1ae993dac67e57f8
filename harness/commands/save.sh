#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Bring edits made in build/linux back into the repository.
# A new file goes to its own path; every other edit is folded into the patch $PATCH.
. "$(dirname "$0")/../lib/common.sh"

cd "$TOP"
own=$(new_files)
hooks=()
while read -r file; do
	if ! grep -qxF -- "$file" <<<"$own"; then
		hooks+=("$file")
	elif cmp -s "$(source_of "$file")" "$SOURCES/applied/$file"; then
		cp "$TREE/$file" "$(source_of "$file")"
		say "saved $(source_of "$file")"
	else
		die "$file changed both here and in build/linux; keep one of them"
	fi
done < <("$HARNESS/build/edits.sh")
((${#hooks[@]})) || exec "$HARNESS/build/assemble.sh"

# Number 0 is the base.
mapfile -t names < <(echo; patch_names)
wanted=$(basename -- "${PATCH:-.}" .patch)
target=$(patch_names | grep -nxF -- "$wanted" | cut -d: -f1) ||
	die "say with PATCH=<a name in ${OWN}patches/series> which patch these belong to: ${hooks[*]}"

"$HARNESS/build/commits.sh"
mapfile -t commits < <(series_git rev-list --reverse HEAD)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work"/new/{,"$OWN"}patches

# record N FILE CONTENT: this is FILE once patch N is applied.
record() {
	local mode=100644

	[[ ! -x $3 ]] || mode=100755
	printf '%s %s\t%s\n' $mode "$(series_git hash-object -w "$3")" "$2" >>"$work/index.$1"
}

# write_patch NAME DIFF: the inverse of diff_of. The new patches go to a copy of the repository.
write_patch() {
	local own=${OWN}patches/$1.patch shared=patches/$1.patch tests="\\|^diff --git a/$SELFTESTS/|"

	{ [[ ! -e $own ]] || sed '/^diff --git /,$d' "$own"; cat "$2"; } >"$work/new/$own"
	[[ $OWN && -e $shared ]] || return 0
	{ sed "$tests,\$d" "$shared"; sed -n "$tests,\$p" "$2"; } >"$work/new/$shared"
	sed -i "$tests,\$d" "$work/new/$own"
}

# The edited file is the end of the series. Take the later patches off it, one by one.
for file in "${hooks[@]}"; do
	cp "$TREE/$file" "$work/file"
	if [[ -e $SOURCES/applied/$file ]]; then
		git merge-file "$work/file" "$SOURCES/applied/$file" "$COMMITS/$file" ||
			die "$file changed both in patches/ and in build/linux"
	elif [[ -e $BASE/$file && ! -e $COMMITS/$file ]]; then
		for ((n = 0; n < target; n++)); do
			record $n "$file" "$BASE/$file"
		done
	fi
	for ((n = ${#commits[@]} - 1; n >= target; n--)); do
		record $n "$file" "$work/file"
		((n > target)) || break
		! series_git diff --quiet "${commits[n - 1]}" "${commits[n]}" -- "$file" || continue
		series_git diff "${commits[n - 1]}" "${commits[n]}" -- "$file" |
			patch -sfR -F3 -r- --no-backup-if-mismatch "$work/file" >&2 ||
			die "the edit to $file changes lines of a later patch, ${names[n]}"
	done
done

for n in "${!commits[@]}"; do
	((n >= target - 1)) || continue
	export GIT_INDEX_FILE=$work/index
	series_git read-tree "${commits[n]}"
	[[ ! -e $work/index.$n ]] || series_git update-index --add --index-info <"$work/index.$n"
	tree=$(series_git write-tree)
	unset GIT_INDEX_FILE
	if ((n >= target)); then
		mapfile -t skip < <(files_of "${names[n]}" | sed 's/^/:!/')
		series_git diff-tree -p "$before" "$tree" -- . "${skip[@]}" | sed '/^index /d' >"$work/diff"
		write_patch "${names[n]}" "$work/diff"
	fi
	before=$tree
done

cp -r "$work"/new/. .
find "${OWN}patches" -name '*.patch' -empty -delete
(cd "$TREE" && cp --parents --remove-destination "${hooks[@]}" "$SOURCES/applied")
"$HARNESS/build/assemble.sh"
say "saved in the patch $wanted: ${hooks[*]}"
