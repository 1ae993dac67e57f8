#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Write the series to build/series, as mails for git am, with their cover letter. Mainline's is
# posted in parts, and each of those gets a directory.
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

# blurb LETTER: its text. A line "@Title@" stands for that section of the README.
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
	done < <(tail -n +3 "$1")
}

# write_mails LETTER DIRECTORY FROM TO: the patches after the first FROM, up to the number TO.
write_mails() {
	local letter=$2/0000-cover-letter

	series_git -c format.signOff=false format-patch -q --no-signature --zero-commit --no-thread \
		--no-base --suffix=.patch --cover-letter "${poster[@]}" -o "$2" \
		"HEAD~$((total - $3))..HEAD~$((total - $4))"
	# It is no patch, and git am would stop at it.
	sed -e "s|\*\*\* SUBJECT HERE \*\*\*|$(head -n 1 "$1")|" \
		-e '/^\*\*\* BLURB HERE/{r /dev/stdin' -e 'd}' "$letter.patch" >"$letter.eml" < <(blurb "$1")
	rm "$letter.patch"
}

total=$(patch_names | wc -l)
number=0
if [[ $LINUX = mainline ]]; then
	while read -r part from to; do
		write_mails "$TOP/${OWN}patches/cover-$part.txt" "$BUILD/series/$((++number))-$part" "$from" "$to"
	done < <(awk '/^# series: / { if (part) print part, from, n; part = $3; from = n + 0 }
		/^[a-z]/ { n++ } END { print part, from, n }' "$TOP/${OWN}patches/series")
else
	write_mails "$TOP/patches/cover-letter.txt" "$BUILD/series" 0 "$total"
fi
say "$total patches are in build${BUILD#"$OUTPUT"}/series"
