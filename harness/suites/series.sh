#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The series: that it applies, and the way to change it. All in copies.
. "$(dirname "$0")/../lib/common.sh"
. "$HARNESS/lib/tap.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# As much of the base as the series touches, and a file that it does not.
mkdir "$work/linux"
series_git archive base | tar -x -C "$work/linux"
(cd "$BASE" && cp --parents Makefile kernel/sys.c "$work/linux")

copy=$work/'a copy'
mkdir "$copy"
tar -C "$TOP" --exclude=./build --exclude=./.git -c . | tar -x -C "$copy"
copy_make() { XDG_CACHE_HOME=$work/cache make -s -C "$copy" KSRC="$work/linux" "$@"; }

built=$copy/build/$OWN

applies() {
	local file mails

	copy_make series && mapfile -t mails < <(mails_in "$built"series) &&
		cp -r "$work/linux" "$work/am" && cd "$work/am" && git init -q &&
		git add -Af && git -c user.name=a -c user.email=a@example.org commit -qm base &&
		git -c user.name=a -c user.email=a@example.org am -q "${mails[@]}" || return
	for file in $(series_git ls-files); do
		cmp "$file" "$TREE/$file" || return
	done
}
check "git am applies the series, and gives the tree that is tested" applies

letter() {
	local letter=$copy/build/series/0000-cover-letter.eml

	grep "^Subject: .PATCH 0*/$(patch_names | wc -l). unwind: " "$letter" &&
		grep "^- In the first run after boot" "$letter" && ! grep -E '^@.*@$|\*\*\* ' "$letter" &&
		! grep -r '^Signed-off-by' "$copy/build/series"
}

parts() {
	local part patches

	for part in "$built"series/*; do
		patches=$(mails_in "$part" | wc -l)
		((patches <= 15)) && grep "^Subject: .PATCH 0*/$patches. [a-z]" "$part"/0000-*.eml &&
			! grep -E '^@.*@$|\*\*\* |^Signed-off-by' "$part"/*.eml || return
	done
}

if [[ $LINUX = mainline ]]; then
	check "each part has a cover letter, and at most 15 patches" parts
else
	check "the cover letter has the README's figures, and nothing is signed" letter
fi

# as_poster CONFIGURATION ARGS...: make, with this for all of git's configuration.
as_poster() {
	printf '%b' "$1" >"$work/gitconfig"
	GIT_CONFIG_GLOBAL=$work/gitconfig GIT_CONFIG_NOSYSTEM=1 copy_make "${@:2}"
}

signs() {
	as_poster '[user]\nname = poster\nemail = poster@example.org\n' series SIGNOFF=1 &&
		silent grep -rLx --include='*.patch' 'Signed-off-by: poster <poster@example.org>' \
			"$built"series
}
check "SIGNOFF=1 signs every patch as the poster" signs
check "SIGNOFF=1 needs an identity" refuses 'needs your user.name' as_poster '' series SIGNOFF=1
check "SIGNOFF is 0 or 1" refuses 'neither 0 nor 1' copy_make series SIGNOFF=no

tarball() {
	local patches=$work/unwind-deferred-$UPSTREAM/patches file

	copy_make dist && tar -C "$work" -xf "$built"dist/*.tar.gz &&
		cp -r "$work/linux" "$work/quilt" && cd "$work/quilt" || return
	while read -r file; do
		patch -s -p1 -F0 <"$patches/$file" || return
	done < <(grep -o '^[0-9][^[:space:]]*' "$patches/series")
	for file in $(series_git ls-files); do
		cmp "$file" "$TREE/$file" || return
	done
}
check "the tarball gives the same tree with patch alone" tarball

# Every file that is not the repository's own belongs to a patch.
strays() {
	(cd "$copy/$OWN" && find Documentation include kernel mm tools -type f &&
		{ [[ $OWN ]] || find arch fs samples -type f; }) | sort | comm -23 - <(new_files | sort)
}
check "every new file is in a patch" silent strays

saves() {
	local tree=${built}linux

	copy_make tree || return
	echo '/* hook */' | tee -a "$tree/kernel/sys.c" "$tree/kernel/unwind/walk/walk.c"
	sed -i '/walk_kunit/i # early' "$tree/kernel/unwind/Makefile"
	refuses 'has edits' copy_make tree && refuses 'say with PATCH' copy_make save &&
		copy_make save PATCH=unwind-walker && rm -r "$tree" "$tree.stamp" &&
		copy_make tree || return
	grep -x '+# early' "$copy/${OWN}patches/unwind-walker.patch" &&
		grep hook "$tree/kernel/sys.c" && grep hook "$copy/kernel/unwind/walk/walk.c" &&
		! grep hook "$work/linux/kernel/sys.c"
}
check "an edit is never overwritten, and make save folds it into its patch" saves

# The selftests' build files are the same for both bases, so 6.12's patch has their edits.
saves_shared() {
	sed -i '1a # shared' "${built}linux/$SELFTESTS/Makefile" && copy_make save PATCH=selftests-perf &&
		grep -x '+# shared' "$copy/patches/selftests-perf.patch" &&
		! grep -r '# shared' "$copy/mainline"
}
check "an edit of the selftests' Makefile is saved for both bases" saves_shared

quick_edits() {
	local file=${built}linux/Makefile n

	for n in {1..10}; do
		"$copy/harness/build/assemble.sh" && echo "# $n" >>"$file" &&
			"$copy/harness/build/edits.sh" | grep -x Makefile && sed -i '$d' "$file" || return
	done
}
KSRC=$work/linux check "an edit right after the tree was assembled is seen" quick_edits

mkdir "$work/other"
printf 'VERSION = 6\nPATCHLEVEL = 13\nSUBLEVEL = 2\n' >"$work/other/Makefile"
tar -C "$work" -czf "$work/other.tar.gz" other
for source in other other.tar.gz; do
	check "KSRC=$source of another version is refused" \
		refuses 'is Linux 6.13.2; the series is for 6.12.y .* and 7.3.y' \
		copy_make series KSRC="$work/$source"
done
check "LINUX=5.4 is refused" refuses 'not supported; .* 6.12.y .* and 7.3.y' copy_make series LINUX=5.4

other=mainline
[[ $LINUX != mainline ]] || other=6.12
check "KSRC of the other base is refused" refuses "but LINUX is $other" copy_make series LINUX=$other

# The base that a command uses for a tree of this version.
# shellcheck disable=SC2016
found_for() {
	printf 'VERSION = %s\nPATCHLEVEL = %s\nSUBLEVEL = 1\n' "$1" "$2" >"$work/other/Makefile"
	[[ $(LINUX='' KSRC=$work/other bash -c '. "$0" && echo "$LINUX"' "$HARNESS/lib/common.sh") = "$3" ]]
}
check "KSRC of 7.3 chooses mainline" found_for 7 3 mainline
check "KSRC of 6.12 chooses that" found_for 6 12 6.12
check "KSRC that is no kernel is refused" refuses 'not a Linux source' copy_make series KSRC=LICENSE

bad_config() { printf '%b' "$1" >"$work/config" && copy_make deb CONFIG="$work/config"; }
check "CONFIG that is missing is refused" refuses 'cannot read' copy_make deb CONFIG="$work/none"
check "CONFIG that is no configuration is refused" refuses 'not a kernel conf' bad_config 'text\n'
check "CONFIG with a line that is no option is refused" \
	refuses 'no option: 2:SMP=y' bad_config 'CONFIG_64BIT=y\nSMP=y\n'
check "CONFIG of another architecture is refused" \
	refuses 'not for x86-64' bad_config 'CONFIG_ARM64=y\r\n'

embeds() {
	cd "$work" && echo '.incbin "embedded"' >embed.S || return
	for text in first second; do
		echo $text >embedded &&
			"$HARNESS/build/cached-cc.sh" gcc -Wp,-MMD,embed.d -c -o embed.o embed.S &&
			grep -q $text embed.o || return
	done
}
check "a file that an object embeds is not taken from the compiler's cache" embeds
