#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016
# In the guest: bring about each cause of short stacks, apply the remedy that unwind-why prints,
# and see the stacks become whole. A remedy that does not apply must not be printed.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/../lib/why.sh"
cd "$TMPDIR" && cp "$OUT/short_stacks" program && hold_tracepoint || exit

event=syscalls:sys_enter_getppid
quiet=(-q -N -B --no-bpf-event -o -)
echo 1 >"$tracefs/instances/hold/events/${event/://}/enable"

# record PERF-ARGUMENT...: $perf records each getppid().
record() { "$why" -o report "${perf:-perf}" record "${quiet[@]}" -e "$event" "$@" >/dev/null; }
all_whole() { says '100.0% of ' && lacks ' end | reach | pass '; }
printed() { grep -oP -e "$1" report; }

# with NAME=VALUE COMMAND...: run the command under that sysctl, and put the old value back.
with() {
	local file=/proc/sys/kernel/${1%=*} old status=0

	old=$(<"$file") && echo "${1#*=}" >"$file" || return
	"${@:2}" || status=$?
	echo "$old" >"$file"
	return $status
}

# by_sysctl CAUSE PERF-ARGUMENT...
by_sysctl() {
	local remedy

	record "${@:2}" && says "$1" && remedy=$(printed 'sysctl kernel\.\K\S+') &&
		with "$remedy" record "${@:2}" && all_whole
}
check "perf_event_max_stack" by_sysctl 'reach perf_event_max_stack' -g ./program deep 5
check "heuristics that are off" with unwind_user_heuristics=0 \
	by_sysctl 'has no unwind entry' -g ./program bare 5
check "tables that are off" with unwind_user_tables=0 \
	by_sysctl 'frame pointer leads' --call-graph fp,defer ./program plain 5
for cap in 0 4; do
	check "a cap of $cap KiB" with unwind_user_tables_kb=$cap \
		by_sysctl 'reached their cap' -g ./program plain 5
done

event_depth() {
	event=$event/max-stack=20/ record -g ./program plain 5 deep 5 &&
		says '50.0% reach the limit of their tracer' 'Raise the max-stack' &&
		event=$event/max-stack=300/ with perf_event_max_stack=300 \
			record -g ./program plain 5 deep 5 && all_whole
}
check "the depth of an event" event_depth

ftrace_depth() {
	local instance=$tracefs/instances/depth option=userstacktrace

	mkdir $instance && echo 1 >"$instance/events/${event/://}/enable" &&
		echo 'comm == "program"' >"$instance/events/${event/://}/filter" || return
	echo 1 >$instance/options/$option && "$why" -o report ./program deep 5 &&
		echo 0 >$instance/options/$option && option=$(printed 'The option \K\S+') &&
		echo 1 >"$instance/options/$option" && "$why" -o report ./program deep 5
	rmdir $instance && all_whole
}
check "the depth of userstacktrace" ftrace_depth

# by_deferring CAUSE KIND: Debian's perf is not told to use a word that it ignores.
by_deferring() {
	local option

	record -g taskset 1 ./program "$2" 1 && says "$1" && lacks 'cap|Java|JVM' &&
		read -ra option < <(printed '--call-graph \S+') &&
		record "${option[@]}" taskset 1 ./program "$2" 1 && all_whole &&
		perf=/usr/bin/perf record -g taskset 1 ./program "$2" 1 &&
		says "$1" 'needs the perf of this kernel' && lacks fp,defer
}
check "a table that was evicted" by_deferring 'is not compiled' evicted

ignored_word() {
	perf=/usr/bin/perf record --call-graph fp,defer ./program plain 5 &&
		says 'has ignored the word defer' &&
		record --call-graph fp,defer ./program plain 5 && lacks ignored
}
check "a perf that ignores the word defer" ignored_word

without_swap() {
	record -g ./program discarded 1 && says 'not present' && lacks 'swap|defer' &&
		record --call-graph fp,defer ./program discarded 1 && says 'no contents' &&
		lacks 'swap|defer'
}
check "swap is not blamed on a machine that has none" without_swap

busybox mkswap /dev/ram0 >/dev/null && busybox swapon /dev/ram0
check "a stack in swap" by_deferring 'may be in swap' swapped

# by_changing CAUSE REMEDY KIND CHANGED-KIND
by_changing() {
	record -g ./program "$3" 5 && says "$1" "$2" && lacks 'Java|JVM|PreserveFrame' &&
		record -g ./program "$4" 5 && all_whole
}
check "a wrong unwind entry" by_changing 'leads to no caller' 'Correct the CFI' wrong right
check "generated code" by_changing 'anonymous code' 'keep frame pointers' jit jit_with_fp
check "generated code without heuristics" with unwind_user_heuristics=0 \
	by_sysctl 'anonymous code' -g ./program bare_jit 5
check "a copied text segment" with unwind_user_heuristics=0 \
	by_sysctl 'copied its text' -g ./program copied 5
partly_copied() { record -g ./program partly_copied 5 && all_whole && lacks heuristic; }
check "text that still adjoins its file has that file's table" partly_copied

# No rules are derived for 32-bit code.
no_tables() {
	local compile=(gcc -m32 -O2 -fomit-frame-pointer -fno-asynchronous-unwind-tables -o bare bare.c)

	echo '#include <unistd.h>
		__attribute__((noipa)) int f(void)
		{ asm("mov $1, %%ebp" ::: "ebp"); return getppid() + 1; }
		int main(void) { return !f(); }' >bare.c
	event=raw_syscalls:sys_enter
	"${compile[@]}" && record --filter 'id == 64' -g ./bare && says 'end in bare+' &&
		"${compile[@]}" "$(printed 'Build it with \K[^ ,]+')" &&
		record --filter 'id == 64' -g ./bare && all_whole
}
check "a file without unwind tables" no_tables

heuristic_needs_no_remedy() {
	record -g ./program bare 5 && says '100.0% of 5 ' 'are whole. A heuristic' && lacks '[Bb]uild'
}
check "stacks that are whole get no remedy" heuristic_needs_no_remedy

# The user can run the program, but not read it.
private_file() {
	local user=(setpriv --reuid 1234 --regid 1234 --clear-groups)
	local profile=(perf record "${quiet[@]}" -a -g -e cpu-clock:u -F 99 --)
	local job=("${user[@]}" ./private -e '$n++ while $n < 3e6')

	install -m 711 /usr/bin/perl private && install "$BUILD/bin/perf" perf || return
	PATH=$PWD:$PATH "$why" -o report "${user[@]}" "${profile[@]}" "${job[@]:6}" >/dev/null &&
		says 'pass through code of private that the profiler may not read' 'as root' &&
		lacks 'Java|JVM|PreserveFrame' &&
		"$why" -o report "${profile[@]}" "${job[@]}" >/dev/null && lacks 'private'
}
check "a file that the profiler may not read" with perf_event_paranoid=-1 private_file

in_execve() {
	"$why" -o report perf record "${quiet[@]}" -g -e cpu-clock -F 2000 \
		sh -c 'for n in $(seq 40); do grep -q root /etc/passwd; done' >/dev/null &&
		says 'walks of user stacks' && lacks 'anonymous|Java|JVM|frame pointers'
}
check "samples in execve() are not taken for generated code" in_execve

shared_walks() {
	event=raw_syscalls:sys_enter,raw_syscalls:sys_exit \
		record --call-graph fp,defer ./program plain 100 &&
		awk '/deferred walks have served/ { found = $6 > 1.9 * $1 } END { exit !found }' report
}
check "a walk that serves several samples is not counted as one stack" shared_walks
