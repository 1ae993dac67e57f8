#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Bring edits made in build/linux back into the repository.
# A new file goes to its own path; every other edit is folded into the patch $PATCH.
. "$(dirname "$0")/lib.sh"

cd "$TOP"
mapfile -t names < <(patch_names)
unfinished=$STACK/.git/saving

commit_of() { stack_git rev-list --reverse base..HEAD | sed -n "$(($1 + 1))p"; }

# Rewrite the hunks of every patch from the stack.
export_patches() {
	local i patch skip

	for i in "${!names[@]}"; do
		patch=patches/${names[i]}.patch
		mapfile -t skip < <(new_files "${names[i]}" | sed 's/^/:!/')
		{
			sed '/^diff --git /,$d' "$patch"
			stack_git show --format= --no-renames --no-color --no-ext-diff -U3 \
				"$(commit_of "$i")" -- . "${skip[@]}" | sed '/^index /d'
		} >"$patch.new"
		mv "$patch.new" "$patch"
	done
	while read -r file; do
		(cd "$TREE" && cp --parents "$file" "$BUILD/applied")
	done <"$unfinished"
	rm "$unfinished"
}

# fold INDEX FILE...: amend patch number INDEX with the edits to these files.
fold() {
	local index=$1 file was
	shift

	# A file that no patch has touched yet joins the base commit first.
	for file; do
		[[ -e $STACK/$file || ! -e $BASE/$file ]] ||
			(cd "$BASE" && cp --parents "$file" "$STACK")
	done
	stack_git add -Af
	stack_git commit -q --allow-empty --fixup base
	for file; do
		was=$BUILD/applied/$file
		if [[ -e $was ]]; then
			git merge-file "$STACK/$file" "$was" "$TREE/$file" ||
				die "$file changed both in patches/ and in build/linux"
		else
			(cd "$TREE" && cp --parents "$file" "$STACK")
		fi
	done
	stack_git add -Af
	stack_git commit -q -m "fixup! $(commit_of "$index")"
	rm "$STACK/.git/stamp"
	printf '%s\n' "$@" >"$unfinished"
	GIT_SEQUENCE_EDITOR=: stack_git rebase -q -i --autosquash --root ||
		die "a later patch changes the same lines: resolve that in $STACK," \
			"run 'git rebase --continue' there, then 'make save'"
}

finish() {
	stack_git tag -f base "$(stack_git rev-list --max-parents=0 HEAD)" >/dev/null
	export_patches
	"$HARNESS/assemble.sh"
}

if [[ -f $unfinished && ! -d $STACK/.git/rebase-merge ]]; then
	(($(stack_git rev-list --count HEAD) == ${#names[@]} + 1)) && { finish; exit; }
	rm "$unfinished"	# the rebase was aborted
fi

own=$(new_files)
hooks=()
while read -r file; do
	if ! grep -qxF -- "$file" <<<"$own"; then
		hooks+=("$file")
	elif cmp -s "$file" "$BUILD/applied/$file"; then
		cp "$TREE/$file" "$file"
		say "saved $file"
	else
		die "$file changed both here and in build/linux; keep one of them"
	fi
done < <("$HARNESS/edits.sh")
((${#hooks[@]})) || exec "$HARNESS/assemble.sh"

wanted=$(basename -- "${PATCH:-.}" .patch)
for i in "${!names[@]}"; do
	[[ ${names[i]} = "$wanted" ]] || continue
	"$HARNESS/stack.sh"
	fold "$i" "${hooks[@]}"
	finish
	say "saved in patches/$wanted.patch: ${hooks[*]}"
	exit
done
die "say with PATCH=<a name in patches/series> which patch these belong to: ${hooks[*]}"
