#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016
# In an installed Debian, after the reboot: follow docs/install.md and the README.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/../lib/documented.sh"
. "$(dirname "$0")/../lib/tools.sh"
cd ~admin || exit

# says PATTERN START: that line of docs/install.md succeeds, and prints this.
says() { documented "$2" >"$TMPDIR/said" 2>&1 && grep -m1 -E -e "$1" "$TMPDIR/said"; }

# An emulated x86-64 has no hardware counters.
self_check() {
	documented 'sudo unwind-check' | sed 's/^/# /' | tee "$TMPDIR/said" &&
		grep -q 'Verdict: INCOMPLETE. 5 checks passed, 0 failed' "$TMPDIR/said"
}

# perf record would write its data into a pipe.
records() { documented "$2" >/dev/null && mostly whole "$1" 1000 -c python3 perf.data; }

watches_a_profiler() {
	perf record -q -N -g -F 99 -o /dev/null -p "$python" sleep 20 &
	# This stands for Ctrl-C.
	(sleep 15 && pkill -INT -o -x unwind-why) &
	says '^(99|100)\..% of' 'sudo unwind-why  '
}

check "GRUB has booted our kernel" says '-unwind$' 'uname -r'
check "the kernel has BTF, and Debian's sysctls" \
	test -s /sys/kernel/btf/vmlinux -a "$(</proc/sys/kernel/perf_event_paranoid)" = 3
busy python3
"${command[@]}" &
python=$!
check "the first profile after boot, with Debian's perf" records immediate 'sudo perf record'
check "its report" says Py_BytesMain 'sudo perf report'
check "a profile with deferred call chains" records deferred 'sudo perf_unwind record'
check "its report" says Py_BytesMain 'sudo perf_unwind report'
check "unwind-stacks shows where systemd waits" says __libc_start_main 'sudo unwind-stacks'
check "unwind-why runs a profiler" says '^(99|100)\..% of' 'sudo unwind-why perf'
check "unwind-why watches a profiler" watches_a_profiler
kill $python
check "unwind-check passes what it can run, and no more" self_check
check "that was every command of the installation" all_followed Install

# The README's lines are root's.
readme() { (cd /root && eval "${2:-}$(line_in README.md "$1")"); }

readmes_perf() {
	printf '#!/usr/bin/perl\n@k = sort map { "x$_" } 1..500 until (times)[0] > 2\n' >/root/program &&
		chmod +x /root/program && readme 'perf record' >/dev/null &&
		mostly whole immediate 1000 /root/perf.data
}

# It prints names, so this can only check that the stacks reach the start of the program. Those of
# the idle task are empty. It finds no names for a process that has exited, so this first ends the
# user's services, which systemd would stop with several short programs ten seconds after a logout.
readmes_bpftrace() {
	systemctl stop "user-$(id -u admin).slice"
	perl -e '@k = sort map { "x$_" } 1..500 while 1' &
	readme bpftrace 'timeout -s INT --preserve-status 40 ' >"$TMPDIR/said"
	kill $!
	awk '/^@\[/ { whole = frames = 0 } /^ / { frames++ } /__libc_start_main|clone3/ { whole = 1 }
		/^\]: / && frames { all += $2; good += whole * $2 }
		END { print "# " good " of " all; exit all < 1000 || good < 0.99 * all }' "$TMPDIR/said"
}

readmes_ftrace() {
	local tracefs=/sys/kernel/tracing

	perl -e 'getpriority(0, 0), select undef, undef, undef, 0.001 while 1' &
	readme 'echo 1' && echo syscalls:sys_enter_getpriority >$tracefs/set_event && sleep 6 &&
		: >$tracefs/set_event && echo 0 >$tracefs/options/userstacktrace &&
		record_truth perl $! 1 -e syscalls:sys_enter_getpriority &&
		user_stacks_of perl <$tracefs/trace | listed_are exact perl 8
	set -- $?
	kill -9 $!
	return "$1"
}

check "the README's perf" readmes_perf
check "the README's bpftrace" readmes_bpftrace
check "the README's ftrace" readmes_ftrace

check "the recording is converted" documented 'sudo perf_unwind inject'
check "Debian's kernel is selected" \
	documented 'sudo grub-reboot "1>Debian GNU/Linux, with Linux $(linux-version list | grep -v'
