#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In an installed Debian: its trace-cmd and bcc's profile, and the sample module.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/../lib/tools.sh"
. "$(dirname "$0")/../lib/bcc.sh"
cd "$TMPDIR" || exit

# Each event of a stack has the offsets of its frames and the numbers of their files, and is followed
# by the list of those files.
trace_cmd() {
	writing perl
	"${command[@]}" >/dev/null &
	trace-cmd record -q -o trace.dat -O userstacktrace_delay -e syscalls:sys_enter_write -P $! \
		sleep 10 && record_truth perl $! 1 -e syscalls:sys_enter_write &&
		trace-cmd report -i trace.dat | awk '
		function finish() {
			for (i = 1; i <= n; i++)
				printf "%s %s+%s", i == 1 ? 1 : "", path["#" substr(file[i], 3)], offset[i]
			if (n)
				print ""
		}
		/user_unwind_stack:/ {
			finish()
			split($0, arrays, /[{}]/)
			n = split(arrays[2], offset, ",")
			split(arrays[4], file, ",")
		}
		/^#[0-9]/ { path[$1] = $3 }' | listed_are exact perl 127
	set -- $?
	kill -9 $!
	return "$1"
}

bccs_profile() {
	start_bcc profile -f -U -F 199 --stack-storage-size 262144
	programs=(perl)
	run_each busy
	kill -INT "$tracer" && wait "$tracer"
	truth_of_each 1 -e cpu-clock -F 499
	kill_stopped
	folded profile perl
}

sample_module() {
	insmod "$KBUILD_OUTPUT/samples/unwind/whocalls.ko" func=ksys_sync && sync && rmmod whocalls &&
		dmesg | grep -A20 'whocalls.*sync' | grep 'libc\.so'
}

check "trace-cmd records and reports whole stacks" trace_cmd
check "bcc's profile, with the headers of our package" bccs_profile
check "the sample module works" sample_module
