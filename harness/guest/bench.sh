#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# bench.sh PROGRAM: every figure that this kernel can give, as "CASE<tab>COLUMN<tab>NUMBER".
# It needs only root, so it runs on real hardware as it does in the guest.
set -euo pipefail

# A copy in memory has no compiled table yet, and a process can start it without any I/O.
bench=$(mktemp -p /dev/shm)
install "$1" "$bench"
sleep 1
tables=/proc/sys/kernel/unwind_user_tables
max_stack=/proc/sys/kernel/perf_event_max_stack

# figure COLUMN CASE SETTINGS...: a kernel that lacks a mode gives no figure for it.
figure() {
	local number

	if number=$("$bench" "${@:3}"); then
		printf '%s\t%s\t%s\n' "$2" "$1" "$number"
	fi
}

both() {
	figure immediate "$@" mode=immediate
	figure deferred "$@" mode=defer
}

by_tables() {
	[[ -e $tables ]] || return 0
	echo 1 >$tables
	figure tables "$@" fp=0
	echo 0 >$tables
}

immediate_by_tables() {
	[[ -e /proc/sys/kernel/unwind_user_immediate ]] || return 0
	echo 1 >$tables
	figure immediate-tables "$@" fp=0 mode=immediate
	echo 0 >$tables
}

all() { both "$@"; by_tables "$@"; immediate_by_tables "$@"; }

saved=$(cat $max_stack; cat $tables 2>/dev/null || true)
trap 'rm "$bench"; sed -n 1p <<<"$saved" >$max_stack
	[[ ! -e $tables ]] || sed -n 2p <<<"$saved" >$tables' EXIT

# This comes first, before anything has compiled a part of the file.
by_tables 'depth 32, first walk of a file' cold=1
immediate_by_tables 'to have the rest of the file compiled' depth=1270 entries=1 >/dev/null
sleep 1
figure immediate 'system call, nobody tracing' mode=off
for depth in 8 32 112; do
	all "depth $depth" depth=$depth
done
all 'depth 32, 16 samples in an entry' samples=16
all 'depth 32, sample in user mode' user=1
all 'depth 32, in a new process' spawn=1 entries=40
all 'depth 32, 2000 threads' threads=2000
# arm64's watchpoints do not see the kernel's accesses.
[[ $HOSTTYPE = aarch64 ]] || all 'depth 32, sample in an NMI' nmi=1
all 'depth 32, data mapped between samples' churn=data
all 'depth 32, code mapped between samples' churn=code
for crowd in libraries={500,5000} mappings=50000 processes={100,10000}; do
	by_tables "depth 32, ${crowd#*=} ${crowd%=*}" "$crowd"
	by_tables "depth 32, ${crowd#*=} ${crowd%=*}, code mapped between samples" "$crowd" churn=code
done
for files in 8 18 100; do
	by_tables "depth 100, through $files files" files=$files
	immediate_by_tables "depth 100, through $files files" files=$files
done
figure immediate 'depth 32, --call-graph dwarf' mode=dwarf
if [[ -e /sys/kernel/tracing/options/userstacktrace_delay ]]; then
	figure deferred 'depth 32, ftrace' mode=ftrace
	by_tables 'depth 32, ftrace' mode=ftrace
fi
all 'bytes: depth 32' show=bytes
all 'bytes: depth 32, 16 samples in an entry' show=bytes samples=16
figure immediate 'bytes: --call-graph dwarf' show=bytes mode=dwarf
both 'bytes: kernel memory for each thread' show=memory

echo 1300 >$max_stack
for depth in 320 640 1270; do
	all "depth $depth" depth=$depth entries=20
done
