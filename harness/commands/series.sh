#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Write the series to build/series, as mails for git am, with their cover letter.
. "$(dirname "$0")/../lib/common.sh"

poster=()
case ${SIGNOFF:-0} in
0) ;;
1)
	name=$(git -C "$TOP" config user.name || true)
	email=$(git -C "$TOP" config user.email || true)
	[[ $name && $email ]] ||
		die "SIGNOFF=1 needs your user.name and user.email in git's configuration"
	export GIT_COMMITTER_NAME=$name GIT_COMMITTER_EMAIL=$email
	poster=(--signoff)
	;;
*) die "SIGNOFF=$SIGNOFF is neither 0 nor 1" ;;
esac

"$HARNESS/build/base.sh"
"$HARNESS/build/commits.sh"
rm -rf "$BUILD/series"
series_git -c format.signOff=false format-patch -q --no-signature --zero-commit --no-thread \
	--no-base --suffix=.patch --cover-letter "${poster[@]}" -o "$BUILD/series" base

# The README's sections that a line "@Title@" names, as plain text.
blurb() {
	local line

	while IFS= read -r line; do
		if [[ $line = @*@ ]]; then
			sed -n "/^## ${line//@/}\$/,/^## /{/^## /!p}" "$TOP/README.md" |
				sed -E -z -e 's/\[([^]]*)\]\([^)]*\)/\1/g; s/`//g; s/^\n+|\n+$//g' \
					-e 's/\n  / /g; s/$/\n/' | fold -s -w 72 |
				sed -E 's/ +$//; s/^[^-]/  &/'
		else
			printf '%s\n' "$line"
		fi
	done < <(tail -n +3 "$TOP/patches/cover-letter.txt")
}

# It is no patch, and git am would stop at it.
letter=$BUILD/series/0000-cover-letter
sed -e "s/\*\*\* SUBJECT HERE \*\*\*/$(head -n 1 "$TOP/patches/cover-letter.txt")/" \
	-e '/^\*\*\* BLURB HERE/{r /dev/stdin' -e 'd}' "$letter.patch" >"$letter.eml" < <(blurb)
rm "$letter.patch"
say "$(patch_names | wc -l) patches and their cover letter are in build/series"
