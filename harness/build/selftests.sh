#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# selftests.sh [64k]: build the selftests in build/selftests, or for that page size beside it.
. "$(dirname "$0")/../lib/common.sh"

name=selftests${1:+-$1}
page_size=4096
[[ ! ${1:-} ]] || page_size=$((${1%k} * 1024))

build() {
	make -C "$TREE" O="$BUILD/obj/headers" -j"$JOBS" headers &&
		make -C "$TREE/$SELFTESTS" -j"$JOBS" CC="ccache ${CROSS_COMPILE}gcc" \
			OUTPUT="$BUILD/$name" PAGE_SIZE=$page_size USERCFLAGS=-Werror \
			KHDR_INCLUDES="-isystem $BUILD/obj/headers/usr/include" "${sframe[@]}"
}

"$HARNESS/build/deps.sh" kernel test
"$HARNESS/build/cross.sh"
"$HARNESS/build/binutils.sh"
sframe=(SFRAME2_BINUTILS="$BUILD/binutils/2/bin" SFRAME3_BINUTILS="$BUILD/binutils/3/bin")
mkdir -p "$BUILD/$name"
step "$name" "Building the selftests" build
