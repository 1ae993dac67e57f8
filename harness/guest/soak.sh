#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In a guest that has booted with one CPU: soak.sh SAMPLES SEED. Run both soaks on two CPUs.
#
# QEMU's parallel emulation of x86 can crash a kernel that patches its text. So all static keys
# and static calls that the soaks change are put in their final state while one CPU runs.
. "$(dirname "$0")/setup.sh" || exit

both_soaks() { enter_selftests && ./soak "$@" && ./soak_immediate "$@"; }

if [[ $HOSTTYPE = aarch64 ]]; then
	echo 1 >/sys/devices/system/cpu/cpu1/online && both_soaks "$@"
	exit
fi

hold_tracepoints raw_syscalls sched/sched_{switch,wakeup,wakeup_new} signal/signal_deliver \
	irq_vectors/local_timer_entry mmap_lock/mmap_lock_released unwind/user_unwind_reason
mkfifo "$TMPDIR/held"
perf record -q -o /dev/null -g -e page-faults,dummy -- \
	sh -c "echo >$TMPDIR/held; exec sleep infinity" &
read -r <"$TMPDIR/held"
tracefs=/sys/kernel/tracing
echo 'p:patched text_poke_sync' >$tracefs/kprobe_events && echo 1 >$tracefs/events/kprobes/enable &&
	sleep 3 && echo 1 >/sys/devices/system/cpu/cpu1/online || exit

patches() { awk '{ print $2 }' $tracefs/kprobe_profile; }
before=$(patches)
both_soaks "$@" || exit
echo "# kernel text was patched $(($(patches) - before)) times meanwhile"
