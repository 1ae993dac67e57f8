#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Build the selftests in build/selftests.
. "$(dirname "$0")/../lib/common.sh"

build() {
	make -C "$TREE" O="$BUILD/obj/headers" -j"$JOBS" headers &&
		PATH=/usr/lib/ccache:$PATH make -C "$TREE/$SELFTESTS" -j"$JOBS" \
			OUTPUT="$BUILD/selftests" USERCFLAGS=-Werror \
			KHDR_INCLUDES="-isystem $BUILD/obj/headers/usr/include" \
			SFRAME2_BINUTILS="$BUILD/binutils/2/bin" \
			SFRAME3_BINUTILS="$BUILD/binutils/3/bin"
}

"$HARNESS/build/deps.sh" kernel test
"$HARNESS/build/binutils.sh"
mkdir -p "$BUILD/selftests"
step selftests "Building the selftests" build
