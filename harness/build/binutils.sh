#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Get binutils that emit SFrame 2 and 3, in build/binutils/{2,3}/bin: fixed versions from
# conda-forge for x86 where there is micromamba, and else what newer Debian suites have.
. "$(dirname "$0")/../lib/common.sh"
. "$HARNESS/lib/debian.sh"

declare -A conda=([2]=2.45.1 [3]=2.46.1) suite=([2]=trixie [3]=forky)
tools=(as ld objdump)

from_conda() {
	micromamba create -y -q -r "$TOOLS/binutils/mamba" -p "$dir/root" --override-channels \
		-c conda-forge "binutils_impl_linux-64=${conda[$1]}" || return
	for tool in "${tools[@]}"; do
		ln -sf "$dir/root/bin/x86_64-conda-linux-gnu-$tool" "$dir/bin/$tool"
	done
}

from_debian() {
	extract "$dir/root" "binutils-${TRIPLET//_/-}" "${suite[$1]}" || return
	for tool in "${tools[@]}"; do
		wrap "$dir/root" "$TRIPLET-$tool" "$dir/bin/$tool"
	done
}

for version in 2 3; do
	dir=$TOOLS/binutils/$version
	[[ ! -x $dir/bin/objdump ]] || continue
	rm -rf "$dir"
	mkdir -p "$dir/bin"
	from=from_conda
	if [[ $ARCH != x86 ]] || ! command -v micromamba >/dev/null; then
		"$HARNESS/build/deps.sh" unpack
		from=from_debian
	fi
	step "binutils-$version" "Fetching binutils for SFrame $version" $from $version
done
