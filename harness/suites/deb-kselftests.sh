#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The base's own selftests give the same results on our kernel as on Debian's.
. "$(dirname "$0")/../lib/common.sh"
. "$HARNESS/lib/debian-guest.sh"
. "$HARNESS/lib/tap.sh"

out=$BUILD/out/$SUITE
mkdir -p "$out"
for kernel in debians ours; do
	echo "# $(release_on "$DISKS/installed.img" $kernel)"
	boot_debian "$SUITE" "$DISKS/installed.img" $kernel harness/installed/kselftests.sh >"$out/$kernel"
done

# same PART: both kernels have the same results, and some tests pass.
same() {
	grep "^result $1: " "$out/ours" >"$out/part" &&
		grep "^result $1: " "$out/debians" | diff - "$out/part" &&
		awk '/: not ok/ { failed++; next } /SKIP/ { skipped++; next } { passed++ }
			END { printf "# on both: %d pass, %d fail, %d cannot run\n", passed, failed, skipped
				exit !passed }' "$out/part"
}
for part in exec perf_events uprobes mm; do
	check "$part" same $part
done
