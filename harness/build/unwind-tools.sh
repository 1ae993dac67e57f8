#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Build tools/unwind, and install it in build/bin, which is first on the guest's PATH.
. "$(dirname "$0")/../lib/common.sh"

"$HARNESS/build/deps.sh" kernel perf
"$HARNESS/build/cross.sh"
mkdir -p "$BUILD/unwind-tools"
step unwind-tools "Building tools/unwind" make -C "$TREE/tools/unwind" -j"$JOBS" \
	CC="ccache ${CROSS_COMPILE}gcc -Werror" OUTPUT="$BUILD/unwind-tools" prefix="$BUILD" install
