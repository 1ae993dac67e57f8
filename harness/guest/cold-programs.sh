#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the guest: five of Debian's programs get whole stacks in both walks, from empty tables.
# perf on arm64 inserts the caller of a leaf by itself, and must not repeat it.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/../lib/tools.sh"
cd "$TMPDIR" || exit

# On mainline, the perf on the PATH is Debian's too.
debians=/usr/bin/perf
[[ $LINUX != mainline ]] || debians=perf
event=(-e cpu-clock -F 199)
[[ $HOSTTYPE != aarch64 ]] || event=(-e cycles:u -c 10000000)

# frames PERF: print a line for each sample, with its event and its frames as FILE@ADDRESS.
frames() {
	"$1" script -i data --no-inline -F event,ip,dso | awk -v RS= '{
		printf "%s", $1
		for (i = 2; i < NF; i += 2)
			printf " %s@%s", $(i + 1), $i
		print ""
	}'
}

# Unwinders in user space subtract one from a return address. Those are multiples of 4.
same_frame='function same(a, b,   n) {
	n = length(a)
	return a == b || (n == length(b) && substr(a, 1, n - 4) == substr(b, 1, n - 4) &&
			  (low(a) + 1) % 65536 == low(b))
}
function low(frame,   n, i) {
	for (i = length(frame) - 3; i <= length(frame); i++)
		n = 16 * n + index("0123456789abcdef", substr(frame, i, 1)) - 1
	return n
}'

# whole PERF CALL-GRAPH PROGRAM WALK
whole() {
	busy "$3" && start_cold
	"$1" record -q -N -B -o data --call-graph "$2" "${event[@]}" -- \
		timeout $seconds "${command[@]}" >/dev/null
	mostly whole "$4" 1000 data && frames "$1" | awk "$same_frame"'
		{ twice += $3 != $4 && same($3, $4) }
		END { print "# " twice + 0 " with a caller twice"; exit twice > NR / 100 }'
}

for program in "${programs[@]}"; do
	check "Debian's perf record -g: $program" whole $debians fp "$program" immediate
	check "perf record --call-graph fp,defer: $program" whole perf fp,defer "$program" deferred
done
