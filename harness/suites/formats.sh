#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# On the host: the entries that toolchains do not emit, and a short fuzz.
. "$(dirname "$0")/../lib/common.sh"
. "$HARNESS/lib/tap.sh"

cd "$BUILD/host"
./formats
check "fuzzing .eh_frame" ./fuzz_eh_frame -seed=1 -runs=20000 -timeout=10 "$(mktemp -d)" seeds/eh_frame
