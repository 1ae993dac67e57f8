#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the guest: Debian's bpftrace attaches BPF programs to a perf event, a tracepoint and a uprobe.
. "$(dirname "$0")/../lib/tap.sh"

hits=$(bpftrace -q -c '/usr/bin/perl -e getppid,select(undef,undef,undef,0.01)for(1..50)' -e '
	profile:hz:99 { @event = count(); }
	tracepoint:syscalls:sys_enter_getppid { @tracepoint = count(); }
	uprobe:/usr/lib/x86_64-linux-gnu/libc.so.6:getppid { @uprobe = count(); }' 2>&1)

was_hit() { echo "$hits"; grep -qE "^@$1: [1-9]" <<<"$hits"; }
for kind in event tracepoint uprobe; do
	check "a BPF program runs on its $kind" was_hit $kind
done
