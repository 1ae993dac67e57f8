#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the guest: conditions.sh CASE... Stacks stay whole and right while the machine does these things.
# The walks run apart, because one would bring back pages and tables for the other.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/../lib/record.sh"

cold_frames=$TMPDIR/cold_frames
cgroup=/sys/fs/cgroup/conditions
cpu1=/sys/devices/system/cpu/cpu1
period=4000000

vmstat() { awk -v name="^$1\$" '$1 ~ name { sum += $2 } END { print sum + 0 }' /proc/vmstat; }

# stays_whole LEAST EVIDENCE...: sample the array command. The number that EVIDENCE prints must grow
# by LEAST meanwhile, which shows that the condition has held.
stays_whole() {
	local before growth

	before=$("${@:2}")
	measure "$OUT/report" given warm 127 2000 "$walk" || return
	growth=$(($("${@:2}") - before))
	echo "# ${*:2}: $growth"
	expect "$walk" "$OUT/report" 'stacks >= 2000' 'false == 0' "growth >= $1" \
		"${enough:-100 * whole >= 99 * stacks}"
}

numa() {
	[[ $(</proc/sys/kernel/numa_balancing) = 1 && -d /sys/devices/system/node/node1 ]] &&
		command=("$cold_frames") && stays_whole 6 vmstat numa_pte_updates
}

# The tick stops on the second CPU, where the program runs.
ticks_stopped() { grep -c 'success=1' /sys/kernel/tracing/per_cpu/cpu1/trace; }
nohz_full() {
	[[ $(</sys/devices/system/cpu/nohz_full) = 1 ]] &&
		echo 'comm == "python3"' >/sys/kernel/tracing/events/timer/tick_stop/filter &&
		echo 1 >/sys/kernel/tracing/events/timer/tick_stop/enable && busy python3 &&
		command=(taskset 2 "${command[@]}") && stays_whole 1 ticks_stopped
}

huge_pages() { command=("$cold_frames" huge) && stays_whole 3 vmstat thp_split_page; }

# This takes the program's stack, its code and its unwind tables.
reclaim() { echo 1G >$cgroup/memory.reclaim 2>/dev/null; sleep 1; }

# An immediate walk stops at a page in swap, and then has the task read that page.
in_swap() {
	local enough=

	[[ $walk = deferred ]] || enough='short <= growth && 100 * whole >= 95 * stacks'
	command=(sh -c "echo 0 >$cgroup/cgroup.procs && exec $cold_frames")
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control && mkdir -p $cgroup &&
		meanwhile=reclaim stays_whole 20 vmstat "$1"
}

zram() {
	[[ -e /dev/zram0 ]] || { modprobe zram && echo 256M >/sys/block/zram0/disksize &&
		mkswap /dev/zram0 && swapon /dev/zram0; } || return
	in_swap pswpin
}

zswap() {
	grep -q ram0 /proc/swaps || { mkswap /dev/ram0 && swapon /dev/ram0; } || return
	echo 1 >/sys/module/zswap/parameters/enabled && in_swap zswpin
}

# The page cache for a sparse file fills the memory, and reclaim then runs all the time.
pressure() {
	local before reader status=0

	before=$(vmstat pgsteal_kswapd)
	truncate -s 1T "$TMPDIR/sparse" && busy python3 || return
	cat "$TMPDIR/sparse" >/dev/null &
	reader=$!
	until (($(vmstat pgsteal_kswapd) > before)); do kill -0 $reader && sleep 1 || return; done
	stays_whole 10000 vmstat pgsteal_kswapd || status=1
	kill $reader
	return $status
}

# The host writes to the second serial port every few seconds.
sleep_once() { echo freeze >/sys/power/state && sleep 1.5; }
suspend_to_idle() {
	exec 3</dev/ttyS1 && stty -echo <&3 && echo enabled >/sys/class/tty/ttyS1/power/wakeup &&
		busy python3 && meanwhile=sleep_once stays_whole 2 cat /sys/power/suspend_stats/success
}

cycle_cpu() { echo 0 >$cpu1/online && sleep 0.5 && echo 1 >$cpu1/online && sleep 0.5; }
times_offline() { dmesg | grep -c 'CPU 1 is now offline'; }
hotplug() { busy python3 && meanwhile=cycle_cpu stays_whole 2 times_offline; }

gcc -O2 -Wall -Werror -pthread -o "$cold_frames" harness/runtimes/cold_frames.c || exit
for case; do
	for walk in immediate deferred; do
		check "${case//_/ }, $walk: stacks stay whole, and none is false" "$case"
	done
done
