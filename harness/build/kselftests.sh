#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Build the base's own selftests for mm, exec, perf and uprobes, and install them in build/kselftests.
. "$(dirname "$0")/../lib/common.sh"

build() {
	make -C "$BASE" O="$BUILD/obj/kselftests" -j"$JOBS" headers &&
		make -C "$BASE/tools/testing/selftests" -j"$JOBS" O="$BUILD/obj/kselftests" \
			CC='ccache gcc' TARGETS='mm exec perf_events ftrace' FORCE_TARGETS=1 \
			INSTALL_PATH="$BUILD/kselftests" install
}

"$HARNESS/build/deps.sh" kernel kselftests
[[ $BUILD/kselftests/kselftest-list.txt -nt $BASE.stamp ]] ||
	step kselftests "Building the base's selftests" build
