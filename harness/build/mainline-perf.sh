#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Unpack Debian's perf for mainline, from trixie-backports, as build/mainline-perf/perf.
. "$(dirname "$0")/../lib/common.sh"
. "$HARNESS/lib/debian.sh"

dir=$TOOLS/mainline-perf

fetch() {
	EXTRACT_ARCH=$DEBIAN_ARCH extract "$dir/root" linux-perf/trixie-backports \
		trixie trixie-backports && wrap "$dir/root" perf "$dir/perf"
}

"$HARNESS/build/deps.sh" unpack
mkdir -p "$dir"
[[ -x $dir/perf ]] || step mainline-perf "Fetching mainline's perf" fetch
