#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Get the binutils that emit SFrame 2 and 3, which Debian lacks, in build/binutils/{2,3}/bin.
. "$(dirname "$0")/lib.sh"

dir=$BUILD/binutils

fetch() {
	micromamba create -y -q -r "$dir/mamba" -p "$dir/conda-$1" --override-channels \
		-c conda-forge "binutils_impl_linux-64=$2" || return
	mkdir -p "$dir/$1/bin"
	for tool in as ld objdump; do
		ln -sf "$dir/conda-$1/bin/x86_64-conda-linux-gnu-$tool" "$dir/$1/bin/$tool"
	done
}

for pair in 2=2.45.1 3=2.46.1; do
	[[ ! -x $dir/${pair%=*}/bin/objdump ]] || continue
	command -v micromamba >/dev/null ||
		die "the SFrame tests need micromamba, to get binutils ${pair#*=} from conda-forge"
	step "binutils-${pair%=*}" "Fetching binutils ${pair#*=}" fetch "${pair%=*}" "${pair#*=}"
done
