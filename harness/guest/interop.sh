#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the guest: the checks of make interop.
. "$(dirname "$0")/../lib/tap.sh"

mainline=$BUILD/mainline-perf/perf
data=$TMPDIR/interop.data
"$mainline" --version

# reads RECORDER READER OPTIONS...: deferred records, and a sleeper's stack put together.
reads() {
	"$1" record -q -o "$data" -e sched:sched_switch --call-graph fp,defer "${@:3}" -- sleep 0.3 &&
		"$2" script -i "$data" --no-merge-callchains | grep 'DEFERRED CALLCHAIN' >/dev/null &&
		"$2" script -i "$data" --comms sleep -F ip,sym |
		awk -v RS= '/ do_nanosleep\n.* clock_nanosleep.* __libc_start_main/ { found = 1 }
			END { exit !found }'
}
check "mainline records and stitches a workload" reads "$mainline" "$mainline"
check "mainline records and stitches the whole system" reads "$mainline" "$mainline" -a
check "mainline reads our recording" reads perf "$mainline" -a

still_asleep() {
	"$mainline" record -q -o "$data" -a -e sched:sched_switch --call-graph fp,defer -- \
		bash -c 'sleep 100 >/dev/null 2>&1 & sleep 2' &&
		"$mainline" script -i "$data" --comms sleep -F ip,sym |
		awk -v RS= '/ do_nanosleep\n.* __libc_start_main/ { n++ } END { exit n != 2 }'
}
check "mainline gets the stack of a task that is still asleep" still_asleep

"$(dirname "$0")/stock.sh" "$mainline"
