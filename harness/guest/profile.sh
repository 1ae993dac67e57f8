#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the guest: profile.sh CALL-GRAPH COMMAND. A recording is reported even if the command fails.
data=$OUT/perf.data
status=0

# With dwarf the kernel walks no user stack, and a kernel without the series cannot tell why.
why=()
if [[ $1 != dwarf && -d /sys/kernel/tracing/events/unwind/user_unwind_reason ]]; then
	why=("$(dirname "$0")/../../tools/unwind/unwind-why" -o "$OUT/why")
fi

"${why[@]}" perf record -F 997 --call-graph "$1" -o "$data" -- bash -c -- "$2" || status=$?
# The file belongs to the user on the host, who need not be root.
perf report -f -i "$data" --stdio --no-children --sort comm --call-graph graph,3,caller |
	grep -v '^#' | cat -s
perf script -f -i "$data" -F comm,ip,sym | awk -v RS= -F '\n' '
	{ sub(/ +$/, "", $1); stack = $1
	  for (i = NF; i > 1; i--) { sub(/^[ \t]*[0-9a-f]+ /, "", $i); stack = stack ";" $i }
	  samples[stack]++ }
	END { for (stack in samples) print stack, samples[stack] }' | sort >"$OUT/folded"
[[ -s $OUT/folded ]] || { echo 'error: the command ended before it was sampled' >&2; exit 1; }
[[ ! -e $OUT/why ]] || cat "$OUT/why"
exit $status
