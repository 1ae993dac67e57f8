#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the guest: five of Debian's programs get whole stacks in both walks, whose frames are those
# that libdw finds. perf on arm64 inserts the caller of a leaf by itself, and must not repeat it.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/../lib/programs.sh"
cd "$TMPDIR" || exit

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

# whole PERF CALL-GRAPH PROGRAM
whole() {
	busy "$3" && empty_tables
	"$1" record -q -N -B -o data --call-graph "$2" -e cycles:u -c 10000000 -- \
		timeout $seconds "${command[@]}" >/dev/null
	stacks_in "$1" data | judge 1000 && frames "$1" | awk "$same_frame"'
		{ leaves += low($3) % 4 == 3; twice += $3 != $4 && same($3, $4) }
		END { print "# " leaves + 0 " in a leaf, " twice + 0 " with its caller twice"; exit twice > NR / 100 }'
}

# as_libdw CALL-GRAPH PROGRAM: an interrupt handler's entry takes our stack, and its exit a copy of
# the stack, which libdw unwinds.
as_libdw() {
	local status=0

	busy "$2"
	"${command[@]}" >/dev/null &
	perf record -q -N -B -o data -g -p $! sleep 2 && wait_for_tables &&
		perf record -q -N -B -o data -m 32M -p $! --user-callchains --call-graph "$1" \
			-e irq:irq_handler_entry \
			-e irq:irq_handler_exit/call-graph=dwarf,stack-size=65528/ sleep 1 || status=1
	kill $!
	((!status)) && frames perf | awk "$same_frame"'
		function agrees(line,   ours, i) {
			if (split(line, ours, " ") < NF)
				return 0
			for (i = 2; i <= NF; i++)
				if (!same($i, ours[i]) && !same(ours[i], $i))
					return 0
			return 1
		}
		$1 ~ /exit/ && entry {
			samples++
			frames += NF - 1
			if (!agrees(entry) && wrong++ < 3)
				print $0 "\n" entry
		}
		{ entry = $1 ~ /entry/ ? $0 : "" }
		END {
			print "# " samples " samples, " frames " frames by libdw, " wrong + 0 " samples differ"
			exit samples < 100 || frames < 3 * samples || wrong
		}'
}

for program in "${programs[@]}"; do
	check "Debian's perf record -g: $program" whole /usr/bin/perf fp "$program"
	check "perf record --call-graph fp,defer: $program" whole perf fp,defer "$program"
	check "the immediate walk agrees with libdw: $program" as_libdw fp "$program"
	check "the deferred walk agrees with libdw: $program" as_libdw fp,defer "$program"
done
