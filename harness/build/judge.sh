#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Build the judge of stacks in build/judge. It runs in the guest.
. "$(dirname "$0")/../lib/common.sh"

"$HARNESS/build/deps.sh" kernel judge
"$HARNESS/build/cross.sh"
mkdir -p "$BUILD/judge"
step judge "Building the judge" \
	make -C "$HARNESS/judge" -j"$JOBS" CC="${CROSS_COMPILE}gcc" OUTPUT="$BUILD/judge"
