# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# In the guest: set up what the selftests need of a machine, which is swap and a disk.

# Attaching the first two probes to a tracepoint patches kernel text, and so does detaching them.
# That is slow under emulation. Keep two idle probes on the tracepoints that are named.
hold_tracepoints() {
	local instance event

	for instance in /sys/kernel/tracing/instances/hold-{1,2}; do
		mkdir -p "$instance" && echo 0 >"$instance/tracing_on" &&
			echo 1 >"$instance/set_event_pid" || exit
		for event in "$@"; do
			echo 1 >"$instance/events/$event/enable" || exit
		done
	done
}

# QEMU's parallel emulation of x86 can crash a kernel that patches its text. So the guest boots with
# one CPU, and puts the static keys and static calls that the tests change in their final state first.
start_second_cpu() {
	if [[ $HOSTTYPE = x86_64 ]]; then
		hold_tracepoints raw_syscalls sched/sched_{switch,wakeup,wakeup_new} signal/signal_deliver \
			irq_vectors/local_timer_entry mmap_lock/mmap_lock_released unwind/user_unwind_reason
		mkfifo "$TMPDIR/held"
		perf record -q -o /dev/null -g -e page-faults,dummy -- \
			sh -c "echo >$TMPDIR/held; exec sleep infinity" &
		read -r <"$TMPDIR/held"
		sleep 3
	fi
	echo 1 >/sys/devices/system/cpu/cpu1/online
}

# Go to the selftests that were built for this page size.
enter_selftests() {
	[[ $(getconf PAGESIZE) != 65536 ]] || { cd "$BUILD/selftests-64k" || exit; return; }
	cd "$BUILD/selftests" || exit
}

[[ -e /dev/ram1 ]] || modprobe brd rd_nr=2 rd_size=65536
busybox mkswap /dev/ram0 >/dev/null && busybox swapon /dev/ram0 &&
	mkdir /run/disk && mke2fs -q /dev/ram1 && busybox mount -t ext2 /dev/ram1 /run/disk &&
	chmod 1777 /run/disk && export TMPDIR=/run/disk
