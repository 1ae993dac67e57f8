#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the guest: stock.sh [PERF]. Are 99% of the deferred stacks of Debian's own programs whole?
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/../lib/tools.sh"

perf=${1:-perf}
data=$TMPDIR/stock.data

# Each runs for a time, so that a fast machine gets as many samples as a slow one.
profile() {
	local samples

	busy "$1"
	"$perf" record -q -e cpu-clock -F 500 --call-graph fp,defer -o "$data" -- \
		timeout 4 "${command[@]}" >/dev/null
	mostly whole deferred 500 "$data" || return
	samples=$("$perf" script -i "$data" -G -F tid | wc -l)
	echo "# $(($(stat -c %s "$data") / samples)) bytes for each"
	(($(stat -c %s "$data") < 1000 * samples))
}

for program in "${programs[@]}"; do
	check "$program" profile "$program"
done
