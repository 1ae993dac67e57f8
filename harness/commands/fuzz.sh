#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Fuzz both table parsers and the rules for generated code for MINUTES, side by side. The corpus
# stays in build/host.
. "$(dirname "$0")/../lib/common.sh"

minutes=${MINUTES:-20}
[[ $minutes =~ ^[1-9][0-9]{0,4}$ ]] || die "MINUTES=$minutes is not a number of minutes"
"$HARNESS/build/host.sh"
cd "$BUILD/host"

declare -A fuzzers
for parser in eh_frame sframe generated; do
	mkdir -p "corpus/$parser"
	step "fuzz-$parser" "Fuzzing $parser for $minutes minutes" "./fuzz_$parser" \
		-max_total_time=$((minutes * 60)) -max_len=4096 -timeout=10 \
		"corpus/$parser" "seeds/$parser" &
	fuzzers[$parser]=$!
done

status=0
for parser in "${!fuzzers[@]}"; do
	wait "${fuzzers[$parser]}" || status=1
	say "$parser: $(grep -E 'DONE|SUMMARY' "$BUILD/log/fuzz-$parser.log")"
done
exit $status
