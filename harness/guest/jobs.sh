#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016
# In the guest: a performance engineer's ordinary jobs, done as the manual says.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/../lib/judge.sh"
. "$(dirname "$0")/../lib/threads.sh"
cd "$TMPDIR" || exit

user=(setpriv --reuid 1234 --regid 1234 --clear-groups)
loop='@k = sort map { "x$_" } 1..500 while 1'
quiet=(-q -N -B --no-bpf-event -o data)

start_threads 30

# Each of these prints "TID ADDRESS..." for every thread.
by_eu_stack() {
	eu-stack -q -n 0 -p "$pid" | awk '/^TID/ { printf "\n%d", $2 } /^#/ { printf " %s", $2 }'
}
by_unwind_stacks() {
	unwind-stacks "$pid" | awk -v RS= -F '\n' '{
		frames = ""
		for (i = 2; i <= NF; i++) { split($i, word, " "); frames = frames " " word[2] }
		for (n = split($1, word, "[ ;]"); n > 2; n--)
			if (word[n] ~ /^[0-9]+$/) printf "\n%d%s", word[n], frames
	}'
}
switches() { cat "/proc/$pid"/task/*/status | grep ctxt_switches; }

hung_threads() {
	local before

	before=$(switches) && unwind-stacks "$pid" >stacks && [[ $(switches) = "$before" ]] &&
		[[ $(grep -oE '^[0-9]+ threads?' stacks | xargs) = '20 threads 10 threads 1 thread' ]] &&
		grep ' PyThread_acquire_lock_timed  /usr/bin/python3' stacks &&
		grep ' clock_nanosleep.*/libc.so.6' stacks && ! grep truncated stacks
}
check "unwind-stacks groups and names the stacks of hung threads, and wakes none" hung_threads

agrees() {
	by_unwind_stacks | sort >ours && by_eu_stack | sort | diff - ours &&
		(($(grep -c 0x ours) == 31))
}
check "unwind-stacks agrees with eu-stack" agrees

check "unwind-stacks: another user's process" refuses 'permission to attach' \
	"${user[@]}" "$(install "$BUILD/bin/unwind-stacks" . && echo ./unwind-stacks)" "$pid"
check "unwind-stacks: no such process" refuses 'no process 999999' unwind-stacks 999999
check "unwind-stacks: not a number" refuses 'not the ID' unwind-stacks '1; id'
kill "$pid"

running() {
	perl -e '$0 = "a\e[2J"; open F, ">started"; close F; 1 while 1' >/dev/null 2>&1 &
	cat started && sleep 0.5 && unwind-stacks $! >stacks
	kill $!
	[[ $(<stacks) = "1 thread: a?[2J $!"$'\nRunning, '* ]]
}
mkfifo -m 666 started
check "unwind-stacks says that a thread is running" running

exited_main_thread() {
	"${user[@]}" /usr/bin/python3 -c 'import _thread, ctypes, time
_thread.start_new_thread(time.sleep, (1e6,))
open("started", "w").close()
ctypes.CDLL(None).pthread_exit(0)' >/dev/null 2>&1 &
	cat started && sleep 1 && "${user[@]}" ./unwind-stacks $! >stacks
	kill $!
	grep ' clock_nanosleep' stacks && grep 'No user stack: exited' stacks
}
check "unwind-stacks: an ordinary user's process whose main thread has exited" exited_main_thread

# Only the container's own root has a file at the path of its program.
container() {
	mkdir box && unshare --mount sh -ec 'mount -t tmpfs none box && cp /usr/bin/perl box
		exec box/perl -e "open F, q(>started); close F; sleep"' >/dev/null 2>&1 &
	cat started && sleep 0.5 && unwind-stacks "$(pgrep -xn perl)" >stacks
	pkill -xn perl
	grep ' Perl_pp_sleep  .*/box/perl' stacks
}
check "unwind-stacks finds the symbols of a container" container

# private MODE WALK PERF-OPTION...: root profiles a daemon that has dropped its privileges.
private() {
	install -m "$1" /usr/bin/perl daemon || return
	./daemon -e 'use POSIX; setuid(1234); open F, ">started"; close F;'"$loop" >/dev/null 2>&1 &
	cat started && perf record "${quiet[@]}" -e cpu-clock -F 250 "${@:3}" -p $! sleep 1
	kill $!
	mostly whole "$2" 50 data
}
check "a daemon of mode 750 that has called setuid()" private 750 immediate -g
check "a program of mode 711, deferred" private 711 deferred --call-graph fp,defer

# ordinary_user WALK PERF PERF-OPTION...
ordinary_user() {
	rm -f data && "${user[@]}" "$2" record "${quiet[@]}" -F 250 "${@:3}" timeout 2 perl -e "$loop"
	mostly whole "$1" 50 data
}
install "$BUILD/bin/perf" . && echo 2 >/proc/sys/kernel/perf_event_paranoid
check "an ordinary user's perf record -g" ordinary_user immediate ./perf -g
check "an ordinary user's fp,defer, for an event with :u" \
	ordinary_user deferred ./perf --call-graph fp,defer -e cpu-clock:u
check "an ordinary user's perf record -g with Debian's perf and --user-callchains" \
	ordinary_user immediate /usr/bin/perf -g --user-callchains

timehist() {
	rm -f data && perf sched record "${quiet[@]}" "$@" -- \
		perl -e 'select($u, $u, $u, 0.01) for 1..20' &&
		(($(perf sched timehist -i data --max-stack 30 | grep -c 'Perl_pp_sselect.*perl_run') >= 20))
}
check "perf sched timehist names user frames" timehist -g

# A function with no samples of its own is the caller of all.
top() {
	perl -e "$loop" >/dev/null 2>&1 &
	sleep 7 | timeout 7 perf top --stdio -g -e cpu-clock -F 199 -d 1 -E 5000 -p $! >screens
	kill $!
	awk '/%.*\[\.\] perl_run/ { last = $1 + 0; screens++ }
		END { print "# " last "% on screen " screens; exit screens < 3 || last < 95 }' screens
}
check "perf top keeps the share of callers after a refresh" top
