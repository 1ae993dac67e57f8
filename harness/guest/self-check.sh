#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the guest: self-check.sh VERDICT. unwind-check comes to that verdict here, names what the
# machine lacks, fails if the walks do, and restores its settings.
. "$(dirname "$0")/../lib/tap.sh"
cd "$TMPDIR" || exit

sysctls=/proc/sys/kernel
settings() { grep . $sysctls/{unwind_user,perf_event}_*; }
settings >before
unchanged() { settings | diff before -; }

# gives VERDICT
gives() {
	local -A statuses=([PASS]=0 [FAIL]=1 [INCOMPLETE]=3)

	unwind-check >report
	(($? == statuses[$1])) && grep "^Verdict: $1\." report
	set -- $?
	sed 's/^/# /' report
	return "$1"
}

check "unwind-check's verdict is $1" gives "$1"
check "it restores the settings" unchanged
check "it has a cost for the stock walk" grep -E '^ *[1-9][0-9]* *stock walk' report
if [[ $1 = PASS ]]; then
	check "it has judged walks in NMIs" grep '^PASS *Late self-IPIs' report
	exit
fi
check "it says that there are no NMIs" grep '^LACKS *Walks in NMIs' report

interrupted() {
	unwind-check >/dev/null &
	until [[ $(<$sysctls/unwind_user_immediate) = 0 ]]; do kill -0 $! && sleep 0.05 || return; done
	refuses 'running already' unwind-check || return
	kill $! && wait $!
	unchanged && ! pgrep -x bench
}

# With no room for tables, the immediate walk cannot pass.
without_tables() {
	local saved status=0

	saved=$(<$sysctls/unwind_user_tables_kb)
	echo 0 >$sysctls/unwind_user_tables_kb
	gives FAIL >/dev/null && grep '^FAIL *Timer, immediate walk' report || status=1
	echo "$saved" >$sysctls/unwind_user_tables_kb
	return $status
}

[[ $HOSTTYPE = x86_64 ]] || exit 0
check "it says that there are no counters" grep '^LACKS *PEBS or IBS' report
check "a signal during the stock walk restores the settings, and a second run is refused" interrupted
check "short stacks fail it" without_tables
check "an ordinary user is refused" refuses 'needs root' setpriv --reuid 1234 unwind-check
