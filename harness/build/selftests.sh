#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# selftests.sh [64k]: build the selftests in build/selftests, or for that page size beside it.
. "$(dirname "$0")/../lib/common.sh"

name=selftests${1:+-$1}
fixes=tools/testing/selftests/perf_events/deferred_callchain
page_size=4096
[[ ! ${1:-} ]] || page_size=$((${1%k} * 1024))

build() {
	local headers="-isystem $BUILD/obj/headers/usr/include"

	make -C "$TREE" O="$BUILD/obj/headers" -j"$JOBS" headers || return
	# The fixes to mainline have their test beside perf's own, and come before our directory.
	[[ $ARCH != x86 || ! -e $TREE/$fixes.c ]] ||
		make -C "$TREE/${fixes%/*}" OUTPUT="$BUILD/$name" USERCFLAGS=-Werror \
			KHDR_INCLUDES="$headers" "$BUILD/$name/${fixes##*/}" || return
	[[ ! -d $TREE/$SELFTESTS ]] ||
		make -C "$TREE/$SELFTESTS" -j"$JOBS" CC="ccache ${CROSS_COMPILE}gcc" \
			OUTPUT="$BUILD/$name" PAGE_SIZE=$page_size USERCFLAGS=-Werror \
			KHDR_INCLUDES="$headers" "${sframe[@]}"
}

"$HARNESS/build/deps.sh" kernel test
"$HARNESS/build/cross.sh"
"$HARNESS/build/binutils.sh"
sframe=(SFRAME2_BINUTILS="$TOOLS/binutils/2/bin" SFRAME3_BINUTILS="$TOOLS/binutils/3/bin")
mkdir -p "$BUILD/$name"
step "$name" "Building the selftests" build
