#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016
# The commands of the Makefile, as a user types them.
. "$(dirname "$0")/../lib/common.sh"
. "$HARNESS/lib/tap.sh"

# Everything is built, and other suites are using it.
user_make() { NAME=commands make -s -C "$TOP" -o tree -o kernel -o perf "$@"; }

arrives_as_typed() {
	local got

	got=$(user_make run CMD='x="a  b"; printf "%s|" "$x" '\''$(HOME) `id` #'\'' $(id -u)
		touch /tmp/written "$TMPDIR/too" && ! touch /usr/written 2>/dev/null &&
		ls /sys/class/net/*/device 2>/dev/null; command -v perf') || return
	echo "$got"
	[[ $got = 'a  b|$(HOME) `id` #|0|'"$BUILD/bin/perf" ]]
}
check "run: the command arrives as typed, in a guest that is as described" arrives_as_typed
check "run: a failing command" refuses 'command failed with status 3' user_make run CMD='exit 3'
check "run: a kernel warning" refuses 'kernel warned.*console-commands.log' \
	user_make run CMD='echo "WARNING: a test of the harness" >/dev/kmsg'
check "run: a panic" refuses 'kernel panicked' user_make run CMD=true BOOT=rdinit=/absent
check "run: a time-out" refuses 'timed out after 8 seconds' user_make run CMD='sleep 99' TIMEOUT=8
check "run: an unknown architecture" refuses 'ARCH=mips is neither' user_make run CMD=true ARCH=mips
check "run: no command" refuses 'needs CMD' user_make run

# The kinds of record in the last profile. The host may be unable to run the guest's perf.
records() { user_make run CMD='perf report -f -i $OUT/perf.data --stats'; }

profile() {
	local output

	output=$(user_make profile) && grep -qw Py_BytesMain <<<"$output" &&
		grep -E '^(9.|100)\..% of [0-9]{3,} walks of user stacks are whole' <<<"$output" &&
		grep -q '<title>__libc_start_main' "$BUILD/out/commands/flamegraph.svg" &&
		records | grep CALLCHAIN_DEFERRED
}
check "profile: a call graph, the share of whole stacks, a flame graph and a deferred recording" \
	profile

profile_immediate() {
	local kinds

	user_make profile MODE=immediate | grep -w Py_BytesMain >/dev/null && kinds=$(records) &&
		[[ $kinds = *SAMPLE* && $kinds != *CALLCHAIN_DEFERRED* ]]
}
check "profile: MODE=immediate gives whole stacks with plain -g" profile_immediate
check "profile: an unknown mode" refuses 'MODE=lbr is none of' user_make profile MODE=lbr

trace() {
	user_make trace EVENT=sched:sched_switch CMD='sleep 0.2' |
		grep -A8 'prev_comm=sleep.*prev_state=S' | grep -A8 -E '^\s+\w*clock_nanosleep' |
		grep -E '^\s+__libc_start_main'
}
check "trace: each event with its stack, by name" trace
at_boot() {
	user_make run BOOT=trace_trigger=sched_process_exec.userstacktrace \
		CMD='cat /sys/kernel/tracing/trace' | grep 'user_unwind_stack' >/dev/null
}
check "the userstacktrace trigger works from the kernel's command line" at_boot
check "trace: an event that does not exist" refuses 'no event sched:nothing' \
	user_make trace EVENT=sched:nothing CMD=true
