#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Put a pristine kernel in build/base: a copy of KSRC, or Debian's.
. "$(dirname "$0")/../lib/common.sh"
. "$HARNESS/lib/debian.sh"

"$HARNESS/build/deps.sh" series
source=${KSRC:-}
if [[ ! $source && $LINUX = mainline ]]; then
	source=$SOURCES/source/linux-source-$UPSTREAM.tar.xz
	"$HARNESS/build/deps.sh" unpack
	[[ -e $source ]] || step source "Fetching Linux $UPSTREAM" \
		source_tarball trixie-backports "linux-source-$UPSTREAM" "${source%/*}"
elif [[ ! $source ]]; then
	"$HARNESS/build/deps.sh" source
	source=/usr/src/linux-source-$UPSTREAM.tar.xz
fi
[[ -e $source ]] || die "KSRC: $source does not exist"
source=$(realpath -- "$source")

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

found=$(base_of "$source")
[[ $found = "$LINUX" ]] || die "KSRC: $source is Linux $(version_of "$source"), but LINUX is $LINUX"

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
