#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The first process of a Debian that has our packages, and of this repository only the judge.
# shellcheck source=lib/tap.sh
. "$(dirname "$0")/tap.sh"
export PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/root BUILD=/root TMPDIR=/root
# shellcheck source=lib/judge.sh
. "$(dirname "$0")/judge.sh"
cd /root || exit

profile() {
	perf_unwind record -q -o perf.data -e cpu-clock -F 300 --call-graph fp,defer -- \
		python3 -c 'import json
for n in range(300): json.loads(json.dumps(list(range(5000))))' &&
		mostly whole deferred 200 perf.data
}

# With a limit of 4 frames, nearly all of python3's stacks are short.
why() {
	local status=0 limit=/proc/sys/kernel/perf_event_max_stack saved

	saved=$(<$limit)
	mount -t tracefs tracefs /sys/kernel/tracing &&
		mount -t debugfs debugfs /sys/kernel/debug && echo 4 >$limit &&
		unwind-why -o report perf_unwind record -q -o perf.data -e cpu-clock -F 300 \
			--call-graph fp,defer -- python3 -c 'sum(range(10000000))' &&
		cat report && grep -qE '^ *(9.|100)\..% reach perf_event_max_stack \(4\)' report ||
		status=1
	echo "$saved" >$limit
	return $status
}

beside_debians() {
	dpkg -S /usr/bin/perf | grep '^linux-perf:' && dpkg --audit | { ! grep .; } &&
		dpkg -s linux-libc-dev 2>&1 | { ! grep 'Source: linux-unwind'; }
}

sample_module() {
	make -C "/lib/modules/$(uname -r)/build" M=/root/sample CONFIG_SAMPLE_UNWIND=m modules &&
		insmod sample/whocalls.ko func=ksys_sync && sync && rmmod whocalls &&
		dmesg | grep -A20 'whocalls.*sync' | grep 'libc\.so'
}

going_back() {
	dpkg --purge "linux-image-$(uname -r)" "linux-headers-$(uname -r)" linux-perf-unwind &&
		! find /boot /usr/bin /usr/lib /usr/src -maxdepth 2 \
			-name '*[-_]unwind*' -o -name 'unwind-*' | grep .
}

{
	check "a stock program's stacks are whole" profile
	check "unwind-why tells why stacks are short" why
	check "Debian's perf and C library headers are as they were" beside_debians
	check "the sample module builds against the headers, and works" sample_module
	check "removing the packages leaves nothing behind" going_back
} | tee /run/results
echo "failures: $((5 - $(grep -c '^ok' /run/results)))"
sleep 1
busybox poweroff -f
