#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Write a tarball of the series that needs nothing from this repository.
. "$(dirname "$0")/../lib/common.sh"

"$HARNESS/commands/series.sh"
name=unwind-deferred-$UPSTREAM
dir=$BUILD/dist/$name
rm -rf "$BUILD/dist"
mkdir -p "$dir"
cp -r "$BUILD/series" "$dir/patches"
cp "$TOP/LICENSE" "$dir"
sed "s/@VERSION@/$UPSTREAM/" "$TOP/docs/dist-readme.txt" >"$dir/README"
grep -vE 'TEST|SAMPLE' "$HARNESS/config/unwind.config" >"$dir/unwind.config"

# For quilt, with the same comments.
cd "$dir/patches"
mapfile -t mails < <(mails_in . | cut -c3-)
n=0
while IFS= read -r line; do
	[[ $line != [a-z]* ]] || line=${mails[n++]}${line#"${line%%[[:space:]]*}"}
	printf '%s\n' "$line"
done <"$TOP/${OWN}patches/series" >series

tar -C "$BUILD/dist" --sort=name --owner=0 --group=0 --numeric-owner -czf "$dir.tar.gz" "$name"
rm -r "$dir"
say "The series is in build${BUILD#"$OUTPUT"}/dist/$name.tar.gz"
