#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The perf tool: its own tests, stock programs, and a kernel without the feature.
. "$(dirname "$0")/../lib.sh"
. "$HARNESS/tap.sh"

# shellcheck disable=SC2016
without_the_feature() {
	KERNEL=off NAME=off "$HARNESS/guest.sh" '
		set -ex
		cd "$TMPDIR"
		perf record -e cpu-clock --call-graph fp,defer perf test -w noploop 2>said
		test "$(grep -v "perf record:" said)" = \
			"This kernel cannot defer call chains: using plain fp."
		perf script | grep cmd_test >/dev/null
		test "$(perf evlist -v | grep -c defer)" = 0'
}
check "a kernel without the feature gets plain fp, and one line" without_the_feature

KERNEL=default NAME=perf TIMEOUT=2000 "$HARNESS/guest.sh" \
	'harness/guest/all.sh perf-test old-perf stock'
