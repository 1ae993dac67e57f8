#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Put a pristine Linux 6.12.y in build/base: a copy of KSRC, or Debian's.
. "$(dirname "$0")/../lib/common.sh"

"$HARNESS/build/deps.sh" series
source=${KSRC:-}
if [[ ! $source ]]; then
	"$HARNESS/build/deps.sh" source
	source=/usr/src/linux-source-6.12.tar.xz
fi
[[ -e $source ]] || die "KSRC: $source does not exist"
source=$(realpath -- "$source")

# Reads a kernel's top Makefile.
check_version() {
	local version

	version=$(awk '$2 == "=" && $1 ~ /^(VERSION|PATCHLEVEL|SUBLEVEL)$/ && n++ < 3 {
		printf "%s%s", (n > 1 ? "." : ""), $3 }')
	[[ $version ]] || die "KSRC: $source is not a Linux source tree or tarball"
	[[ $version = 6.12.* ]] || die "KSRC: $source is Linux $version; this series needs 6.12.y"
}

copy_tree() {
	tar -C "$source" --exclude=./.git -c . | tar -C "$BASE.new" -x --no-same-owner
	chmod -R u+w "$BASE.new"
	# Out-of-tree builds refuse a source tree that has been built in.
	[[ ! -e $source/.config && ! -e $source/include/config ]] || make -C "$BASE.new" mrproper
}

if [[ -d $source ]]; then
	stamp=$(find "$source" -name .git -prune -o -type f -printf '%P %s %T@\n' | sort | cksum)
else
	stamp=$(stat -c '%s %Y' "$source")
fi
stamp="$source $stamp"
[[ ! -f $BASE.stamp || $(<"$BASE.stamp") != "$stamp" ]] || exit 0

if [[ -d $source ]]; then
	{ cat "$source/Makefile" 2>/dev/null || true; } | check_version
else
	{ tar -xOf "$source" --occurrence=1 --wildcards --no-wildcards-match-slash \
		'*/Makefile' 2>/dev/null || true; } | check_version
fi

edits=$("$HARNESS/build/edits.sh")
[[ ! $edits ]] || die "the base changes, but build/linux has edits; 'make save' them first:
$edits"

rm -rf "$BASE.new"
mkdir "$BASE.new"
if [[ -d $source ]]; then
	step base "Copying $source" copy_tree
else
	step base "Unpacking $source" \
		tar -C "$BASE.new" --strip-components=1 --no-same-owner -xf "$source"
fi
rm -rf "$BASE" "$TREE" "$TREE.stamp" "$SOURCES/applied" \
	"$SOURCES"/{,arm64/}{obj,perf,perf-base,perf-deb,selftests*}
mv "$BASE.new" "$BASE"
printf '%s\n' "$stamp" >"$BASE.stamp"
