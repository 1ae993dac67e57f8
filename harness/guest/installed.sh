#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The first process of a Debian that has our packages, and nothing else of this repository.
# shellcheck source=lib/tap.sh
. "$(dirname "$0")/tap.sh"
export PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/root
cd /root || exit

profile() {
	perf_unwind record -q -o perf.data -e cpu-clock -F 300 --call-graph fp,defer -- \
		python3 -c 'import json
for n in range(300): json.loads(json.dumps(list(range(5000))))' &&
		perf_unwind script -i perf.data -F ip,sym,dso | awk -v RS= -F '\n' '
		{ whole += (NF > 1 && $(NF - 1) ~ / __libc_start_main/) || $NF ~ /ld-linux/ }
		END { print "# " whole " of " NR " are whole"; exit NR < 200 || whole < 0.99 * NR }'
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
		! find /boot /usr/bin /usr/lib /usr/src -maxdepth 2 -name '*[-_]unwind*' | grep .
}

{
	check "a stock program's stacks are whole" profile
	check "Debian's perf and C library headers are as they were" beside_debians
	check "the sample module builds against the headers, and works" sample_module
	check "removing the packages leaves nothing behind" going_back
} | tee /run/results
echo "failures: $((4 - $(grep -c '^ok' /run/results)))"
sleep 1
busybox poweroff -f
