#!/bin/bash
# perf commands with deferred call chains
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2317

shelldir=$(realpath "$(dirname "$0")")
work=$(mktemp -d "${TMPDIR:-/tmp}/__perf_test.defer.XXXXX")
trap 'rm -rf "$work"' EXIT
cd "$work" || exit 1

defer=(--call-graph 'fp,defer')
clock=(-e cpu-clock -F 200)
switch=(-e sched:sched_switch)
# It has frame pointers. In each sample of it, cmd_test() is followed by main().
spin=(perf test -w noploop 1)

record() { perf record -q -B -N "${defer[@]}" "$@"; }

# Why a test cannot run here, if it cannot. Plain call chains tell if perf may record at all.
unable=
if ! perf record -q -B -N -g -a "${switch[@]}" -o plain.data -- true; then
	unable='needs root, and tracepoints'
elif perf record "${clock[@]}" "${defer[@]}" -- true 2>&1 | grep -q 'cannot defer'; then
	unable='needs CONFIG_UNWIND_USER'
else
	record "${clock[@]}" -o spin.data -- "${spin[@]}"
fi
obstacle() {
	case $1 in
	stored_format | lost_and_corrupt | misspelt) return ;;
	*compressed) perf check -q feature zstd || echo 'needs zstd' ;;
	python) perf check -q feature libpython || echo 'needs libpython' ;;
	*_browser)
		perf check -q feature libslang && type -P script >/dev/null ||
			echo 'needs libslang and script'
		;;
	annotate) command -v objdump >/dev/null || echo 'needs objdump' ;;
	*_jit | *_migrating | *_flush) command -v python3 >/dev/null || echo 'needs python3' ;;
	esac
	echo "$unable"
}

# A sample that has lost its stack has no frame to be counted by.
none_lost() { ! grep -s 'have no user stack' said; }

# Reads perf script. At least 20 samples are in the workload, and all of them are whole.
whole() {
	awk -v RS= '/ noploop/ { n++; whole += / cmd_test.* main/ }
		{ for (i = 1; i <= NF; i++) if ($i ~ /^8[0-9a-f]*$/ && length($i) == 16) n = -1e9 }
		END { print whole " of " n; exit n < 20 || whole != n }' && none_lost
}
script() { perf script -F ip,sym "$@" 2>>said; }
# Threads, not samples: one that is preempted on its way to sleep is switched out twice.
sleepers() {
	perf script -F tid,ip,sym "$@" 2>>said | awk -v RS= '
		/ do_nanosleep\n.* (__)?clock_nanosleep/ { n += !seen[$1]++ } END { print n + 0 }'
}
records() { perf report --stats -i "$1" | grep -q CALLCHAIN_DEFERRED; }

test_script() { records spin.data && script -i spin.data | whole; }

test_raw() {
	perf script -i spin.data --no-merge-callchains | grep -A8 'DEFERRED CALLCHAIN' |
		grep cmd_test >/dev/null &&
	perf report -D -i spin.data | grep 'PERF_RECORD_CALLCHAIN_DEFERRED cookie' >/dev/null
}

mostly_in_cmd_test() { awk '$NF == "cmd_test" && $1 + 0 > 30 { found = 1 } END { exit !found }'; }

test_report_children() {
	perf report -i spin.data --stdio --children -g none --sort sym | mostly_in_cmd_test
}

test_annotate() {
	perf annotate -i spin.data --stdio noploop | grep -E '[0-9]+\.[0-9]+ +:' >/dev/null
}

test_depth() {
	local mode

	for mode in fp,3,defer fp,defer,3; do
		record "${clock[@]}" --call-graph "$mode" -- "${spin[@]}" && records perf.data &&
		script |
		awk -v RS= -F '\n' 'NF > most { most = NF } NF == 3 && / noploop/ { n++ }
			END { exit most != 3 || n < 20 }' || return
	done
}

test_misspelt() {
	! perf record --call-graph fp,deffer true 2>said && grep "'deffer'" said
}

test_pipe() { record "${clock[@]}" -o - -- "${spin[@]}" | script -i - | whole; }
test_compressed() { record "${clock[@]}" -z -- "${spin[@]}" && script | whole; }

test_threads() {
	record "${clock[@]}" --threads -o threads.data -- "${spin[@]}" &&
		script -i threads.data | whole
}

test_overwrite() { record "${clock[@]}" --overwrite -- "${spin[@]}" && script | whole; }

# The ordinary ring is read again and again, and the other one only at the end.
# The workload starts on CPU 0. A sample on another CPU could outlive its stack in this ring.
test_overwrite_one_event() {
	(
		taskset -pc 0 "$BASHPID" &&
			record -m 4 -e dummy -e cpu-clock/freq=200,overwrite/ -- "${spin[@]}"
	) && script | whole
}

# The first file ends while a thread is asleep.
switched_asleep() {
	local files

	rm -f switched.*
	record "${switch[@]}" --switch-output -o switched "$@" -- bash -c \
		"sleep 100 >/dev/null 2>&1 & echo \$! >pid; sleep 2; kill -USR2 \$PPID; sleep 1"
	kill "$(cat pid)"
	files=(switched.*)
	((${#files[@]} == 2)) && [ "$(sleepers -i "${files[0]}")" -ge 2 ]
}

test_switch_output() { switched_asleep; }
test_switch_output_overwrite() { switched_asleep --overwrite; }

# The stacks that come during a switch, as those of perf's own calls do, go to both files.
test_switch_output_shares() {
	local file

	switched_asleep -a -e syscalls:sys_enter_ioctl || return
	for file in switched.*; do
		perf report -D -i "$file" | grep -o 'DEFERRED cookie[^,]*' | sort -u
	done | sort | uniq -d | awk 'END { print NR " are in both"; exit NR < 2 }'
}

# Each call is sampled on one CPU and delivered on the next, while perf switches files.
test_switch_output_migrating() {
	local file

	rm -f switched.*
	record -a -m 1024 -e syscalls:sys_enter_sched_setaffinity --switch-output -o switched -- \
		python3 -c 'import os, signal, time
cpus = list(os.sched_getaffinity(0))
for n in range(2000):
    if n % 200 == 100:
        time.sleep(0.2)
        os.kill(os.getppid(), signal.SIGUSR2)
    os.sched_setaffinity(0, [cpus[n % len(cpus)]])' || return
	for file in switched.*; do
		script -i "$file" --comm python3
		perf report -D -i "$file" | grep 'DEFERRED cookie' >>records
	done | awk -v RS= '{ n++; whole += / (__)?sched_setaffinity(@[^\n]*)?\n/ }
		END { print whole " of " n; exit n != 2000 || whole != n }' &&
		none_lost && (($(wc -l <records) < 3500))
}

test_one_cpu() { record "${clock[@]}" -C 0 -- taskset -c 0 "${spin[@]}" && script | whole; }

test_attach() {
	perf test -w noploop 30 &
	record "${clock[@]}" -p $! -- sleep 3
	kill $!
	script | whole
}

test_several_events() {
	record -e cpu-clock/freq=200/,task-clock/freq=100,max-stack=50/,page-faults/period=50/ \
		-- "${spin[@]}" && script | whole
}

# For where the first event is off: it tracks the mappings, so there are no symbols to go by.
delivered() {
	(($(perf report -D | grep -c 'DEFERRED cookie') >= 50)) && script >/dev/null && none_lost
}

test_first_event_not_inherited() {
	record -e task-clock/freq=20,no-inherit/ -e cpu-clock/freq=200/ -- \
		bash -c "${spin[*]}; true" && delivered
}

# Turn events off and on by name, and then let the workload run.
controlled() {
	rm -f commands acks && mkfifo commands acks || return
	# shellcheck disable=SC2016
	record -e task-clock/freq=20,name=first/,cpu-clock/freq=200,name=second/ \
		--control fifo:commands,acks -- \
		bash -c 'for line in "${@:2}"; do echo "$line" >commands; read -r <acks; done; $1' \
		bash "${spin[*]}" "$@" && delivered
}

test_disable_by_name() { controlled 'disable first'; }
test_enable_by_name() { controlled disable 'enable second'; }

# The sample is in a ring that stays nearly empty, and its stack in a busy one.
test_mmap_flush() {
	record -m 16 --mmap-flush 16K -e syscalls:sys_enter_sched_setaffinity -- \
		python3 -c 'import os, time
cpus = sorted(os.sched_getaffinity(0))
for cpu in cpus[:1] + cpus[-1:] * 1000:
    os.sched_setaffinity(0, [cpu])
    time.sleep(0.001)' &&
		script | grep sched_setaffinity >/dev/null && none_lost
}

# A sleeper from the start to the end, and much else in between.
test_system_wide_order() {
	record -a "${switch[@]}" -e cpu-clock/freq=200/ -o all.data -- \
		bash -c "sleep 100 >/dev/null 2>&1 & echo \$! >pid; ${spin[*]}"
	kill "$(cat pid)"
	script -i all.data | whole && [ "$(sleepers -i all.data)" -ge 1 ] &&
		perf script -i all.data -G --ns -F time | sort -c -n
}

left_asleep() {
	record "$@" -- bash -c 'sleep 100 >/dev/null 2>&1 & echo $! >pid; sleep 2'
	kill "$(cat pid)"
	sleepers | diff - <(echo 2) && none_lost
}

test_child_still_asleep() { left_asleep "${switch[@]}"; }

# Only the leader of a group is disabled.
test_group_still_asleep() {
	left_asleep -e '{sched:sched_process_fork/max-stack=4/,sched:sched_switch}'
}

test_sched() {
	perf sched record -q "${defer[@]}" -- bash -c 'sleep 0.5; sleep 0.1' &&
	perf sched timehist | tail -n +4 >history && sort -c -s -n -k1,1 history &&
	grep -E '\] +(49[0-9]|[5-9][0-9][0-9]|[0-9]{4})\.[0-9]{3} ' history &&
	! grep -E ' [0-9]{8,}\.[0-9]{3} ' history &&
	perf sched latency | grep sleep && perf sched map | grep 'sleep:' >/dev/null
}

test_inject() {
	local option

	for option in "" -b --jit; do
		perf inject ${option:+"$option"} -i spin.data -o injected &&
			script -i injected | whole || return
	done
	record "${clock[@]}" -o - -- "${spin[@]}" | perf inject -b | script -i - | whole
}

test_inject_merge() {
	perf inject --merge-callchains -i spin.data -o merged && ! records merged &&
	! perf evlist -v -i merged | grep defer &&
	script -i merged --no-merge-callchains | whole &&
	record "${clock[@]}" -o - -- "${spin[@]}" | perf inject --merge-callchains |
		script -i - --no-merge-callchains | whole
}

test_inject_merge_compressed() {
	record "${clock[@]}" -z -- "${spin[@]}" &&
		perf inject --merge-callchains -i perf.data -o merged && ! records merged &&
		script -i merged --no-merge-callchains | whole
}

test_inject_pipe_compressed() {
	record "${clock[@]}" -z -o - -- "${spin[@]}" >piped &&
		perf inject --merge-callchains <piped | script -i - --no-merge-callchains | whole &&
		perf inject -b <piped >injected && script -i - <injected | whole &&
		perf evlist -v -i - <injected | grep defer_callchain
}

# A JIT with one function, which counts down. Its caller can only come from the deferred stack.
# Only the loop gets a name: before and after it, the frame pointer is still the caller's.
test_inject_jit() {
	record "${clock[@]}" -k mono -- python3 -c 'import ctypes, mmap, os, struct, time
enter, loop, leave = map(bytes.fromhex, ("554889e5", "48ffcf75fb", "5dc3"))
memory = mmap.mmap(-1, 4096, mmap.MAP_PRIVATE, prot=7)
memory.write(enter + loop + leave)
at = ctypes.addressof(ctypes.c_char.from_buffer(memory))
pid, body = os.getpid(), b"jitted\0" + loop
with open(f"jit-{pid}.dump", "w+b", buffering=0) as dump:
    dump.write(struct.pack("6I2Q", 0x4a695444, 1, 40, 62, 0, pid, time.monotonic_ns(), 0))
    marker = mmap.mmap(dump.fileno(), 0, mmap.MAP_PRIVATE, prot=5)
    dump.write(struct.pack("2IQ2I4Q", 0, 56 + len(body), time.monotonic_ns(), pid, pid,
                           at + len(enter), at + len(enter), len(loop), 0) + body)
end = time.time() + 1
while time.time() < end:
    ctypes.CFUNCTYPE(None, ctypes.c_long)(at)(5000000)' &&
		perf inject --jit -i perf.data -o injected &&
		perf script -F ip,sym,dso -i injected |
		awk -v RS= '/ jitted / { n++; whole += / jitted .*ffi/ }
			END { print whole " of " n; exit n < 20 || whole != n }'
}

# Everything waits behind a thread that does not wake. Its stack is at the end of the stream,
# and the reader is interrupted when it has had all but that end.
test_pipe_interrupted() {
	local reader

	record -e syscalls:sys_enter_clock_nanosleep -e cpu-clock/freq=200/ --no-buffering -o - -- \
		bash -c "sleep 100 >/dev/null & echo \$! >pid; ${spin[*]}
			perf test -w sqrtloop 2" >piped
	kill "$(cat pid)"
	mkfifo pipe || return
	perf script -F ip,sym -i - <pipe >shown 2>warned &
	reader=$!
	# This read takes nothing from the pipe: it only tells if there is more in it.
	# shellcheck disable=SC2094
	{
		head -c -4096 piped
		while kill -0 "$reader" && read -rt 0 <>pipe; do sleep 0.1; done
		kill -INT "$reader"
		tail -c 4096 piped
	} >pipe
	wait "$reader"
	whole <shown && grep 'no user stack' warned
}

test_trace_max_events() {
	perf trace -e close,openat --max-events 2 "${defer[@]}" -o traced -- ls >/dev/null &&
		[ "$(grep -cE '(close|openat)\(' traced)" = 2 ]
}

# The call is shown while the tracee is idle, and a sleeper's stack arrives at the end.
test_trace_idle() {
	local seen=0

	perf trace -e clock_nanosleep,sched:sched_switch "${defer[@]}" -- \
		bash -c 'sleep 0.1; echo $$ >pid; exec sleep 100' 2>traced &
	until grep -q 'clock_nanosleep(.*= 0' traced || ((++seen == 60)); do sleep 0.5; done
	sleep 3
	kill -INT $!
	wait $!
	kill "$(cat pid)"
	((seen < 60)) && ! grep 'have no user stack' traced
}

test_trace() {
	perf trace -e clock_nanosleep "${defer[@]}" -o traced -- sleep 0.1 &&
		grep -E '^ +(__)?clock_nanosleep.*libc' traced && ! grep -E '0x8[0-9a-f]{15}' traced
}

test_top() {
	perf test -w noploop 60 &
	sleep 2
	sleep 9 | timeout 8 perf top --stdio -d 2 -p $! "${clock[@]}" "${defer[@]}" \
		--children >shown
	kill $!
	mostly_in_cmd_test <shown && ! grep -E '0x8[0-9a-f]{15}' shown
}

once_shown() {
	local tries=0

	until grep -qs "$1" shown; do
		((++tries < 240)) && sleep 0.5 || return
	done
}

# The third event in the menu is the dummy that receives the stacks.
test_top_browser() {
	local top="perf top --tui --hierarchy -p $$ ${clock[*]} -e task-clock ${defer[*]}"

	rm -f shown
	{
		once_shown dummy && printf '\033[B\033[B\r' && once_shown Overhead
		printf q
	} | TERM=linux timeout 300 script -qfe shown -c "stty rows 24 cols 100; $top" >/dev/null &&
		grep -q Overhead shown
}

test_json() {
	perf data convert -i spin.data --to-json spin.json &&
		[ "$(grep -c '"symbol": "cmd_test"' spin.json)" -ge 20 ]
}

test_python() {
	perf script -i spin.data -s "$shelldir/../../scripts/python/stackcollapse.py" |
		grep 'main;.*cmd_test;.*noploop'
}

# The same recording twice, the second as a big-endian machine would have written it.
stored() {
	sed -n "/^$1\$/,/^\$/p" "$shelldir/lib/record_defer.txt" | tail -n +2 | base64 -d >"$1"
}
frames() { perf script -F ip -i "$1" | tr -s '\n\t ' ' '; }

test_stored_format() {
	local order

	for order in little-endian big-endian; do
		stored "$order" && stored frames && [ -s frames ] &&
			diff <(frames "$order") frames || return
	done
}

# Change the last record's cookie, and then its number of frames.
test_lost_and_corrupt() {
	local at

	stored little-endian
	at=$(perf report -D -i little-endian |
		awk '/RECORD_CALLCHAIN_DEFERRED/ { at = $2 } END { print at }')
	cp little-endian lost && cp little-endian corrupt || return
	printf '\377' | dd of=lost bs=1 seek=$((at + 9)) conv=notrunc status=none
	printf '\377' | dd of=corrupt bs=1 seek=$((at + 17)) conv=notrunc status=none
	frames lost 2>said | grep -vE ' 8[0-9a-f]{15} ' | grep ffffffff &&
		[ "$(grep -c 'have no user stack' said)" = 1 ] &&
		! perf script -i corrupt >/dev/null 2>said &&
		grep 'Corrupt deferred call chain' said
}

# An argument picks the tests whose names begin with it. perf test passes on its own -v.
[ "$1" != -v ] || shift
if ! tests=$(compgen -A function "test_$1"); then
	echo "No test's name begins with '$1'" >&2
	exit 1
fi

err=0
for test in $tests; do
	rm -rf perf.data said
	why=$(obstacle "${test#test_}" | head -n 1)
	if [ "$why" ]; then
		echo "${test#test_} [Skipped: $why]"
	elif $test >output 2>&1 </dev/null; then
		echo "${test#test_} [Success]"
	else
		tail -qn 20 output said 2>/dev/null
		echo "${test#test_} [Failed]"
		err=1
	fi
done
exit $err
