#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# On the host: the entries that toolchains do not emit, and a short fuzz.
. "$(dirname "$0")/../lib/common.sh"
. "$HARNESS/lib/tap.sh"

cd "$BUILD/host"
./formats
for file in "$ROOT"/usr/bin/{perl,bash,python3}; do
	check "as generated code, ${file##*/} gets the rules of its tables" ./on_demand 10 3 "$file"
done
check "fuzzing generated code" ./fuzz_generated -seed=1 -runs=20000 "$(mktemp -d)" seeds/generated
check "fuzzing .eh_frame" ./fuzz_eh_frame -seed=1 -runs=20000 -timeout=10 "$(mktemp -d)" seeds/eh_frame
