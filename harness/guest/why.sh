#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016
# In the guest: unwind-why, on stacks that are short for known reasons and in known shares.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/../lib/why.sh"

heuristics=/proc/sys/kernel/unwind_user_heuristics
cd "$TMPDIR" && cp "$OUT/short_stacks" program || exit
# In this program, an address is also an offset in the file.
offset=$(nm program | sed -n 's/^0*\(.*\) T bare_resumes$/0x\1/p')

# Each getppid() has an event in the top-level buffer. Its options are what an instance inherits.
tracer() { echo "$2" >"$tracefs/options/$1"; }
hold_tracepoint && echo 1 >$tracefs/events/syscalls/sys_enter_getppid/enable &&
	echo 'comm != "bash" && comm != "unwind-why"' \
		>$tracefs/events/syscalls/sys_enter_getppid/filter || exit
no_instance() { ! compgen -G "$tracefs/instances/unwind-why*"; }

mixture=(other_bare 100 bare 250 plain 400 deep 120 jit 80 wrong 50)
record() {
	"$why" -o report perf record -q -N -B --no-bpf-event -o data -e syscalls:sys_enter_getppid \
		"$1" ./program "${mixture[@]}"
}

without_heuristics() {
	echo 0 >$heuristics && record --call-graph=fp,defer &&
		says '40.0% of 1000 walks of user stacks are whole' \
			"35.0% end in program+$offset, which has no unwind entry" \
			"commonest offset in $PWD/program" unwind_user_heuristics=1 \
			'12.0% reach perf_event_max_stack (127)' kernel.perf_event_max_stack= \
			'8.0% end in anonymous code of program, whose frame pointer' \
			'5.0% end in program+0x' 'whose unwind entry leads to no caller'
}
check "unwind-why: each cause of short deferred stacks and its share" without_heuristics
echo 1 >$heuristics

with_heuristics() {
	record -g && says '75.0% of 1000 walks of user stacks are whole' \
		"35.0% are whole. A heuristic found the caller of program+$offset" \
		'12.0% reach perf_event_max_stack (127)' '8.0% end in anonymous code'
}
check "unwind-why: the same for perf record -g, with heuristics" with_heuristics

generated() {
	"$why" -o report perf record -q -N -B --no-bpf-event -o data -e syscalls:sys_enter_getppid -g \
		./program bare_jit 30 jit 10 &&
		says '75.0% of 40 ' '75.0% are whole. A heuristic found the caller of code of program' \
			'25.0% end in anonymous code' 'Its instructions do not tell'
}
check "unwind-why: generated code with and without a derived rule" generated

tracer userstacktrace 1
ftrace_depth() {
	"$why" -o report ./program plain 30 deep 10 &&
		says '75.0% of 40 ' '25.0% reach a limit of 8 frames' userstacktrace_delay
}
check "unwind-why: ftrace's limit of 8 frames" ftrace_depth
tracer userstacktrace 0

tracer userstacktrace_delay 1
ordinary() {
	"$why" perl -e 'getppid for 1..100' 2>report &&
		[[ $(<report) = '100.0% of 100 walks of user stacks are whole.' ]] || ! cat report
}
check "unwind-why: an ordinary program has nothing to explain" ordinary

odd_name() {
	local name=$'a b\n file=%s\\"\e'

	cp program "$name" && "$why" -o report "./$name" bare 10 jit 5 &&
		says "caller of a b\\012 file=%s\\134\"\\033+$offset." \
			'33.3% end in anonymous code' && ! grep $'\e' report
}
check "unwind-why: a file with an odd name" odd_name

lost_events() {
	"$why" -o report bash -c 'echo 4 >"$(echo "$0"/instances/unwind-why.*)/buffer_size_kb" &&
		./program plain 1000 jit 3000' $tracefs &&
		says '25.0% of 4000 ' ' of 3000 events were lost' '75.0% end in anonymous code'
}
check "unwind-why: lost events are reported, and do not count as whole" lost_events

passes_on() {
	local got

	got=$("$why" bash -c 'printf "%s|" "$@" "$(cat)"; exit 7' - 'a  b' '$(id)' '*' '' \
		2>report <<<input)
	[[ $? = 7 && $got = 'a  b|$(id)|*||input|' ]] && says 'walked no user stack' && no_instance
}
check "unwind-why: the command gets its arguments and input, and gives its status" passes_on

# signalled SIGNAL STATUS [COMMAND...]: send a signal once unwind-why has printed something.
signalled() {
	local pid

	rm -f started report && mkfifo started || return
	env --default-signal=INT "$why" -o report "${@:3}" 2>started &
	pid=$!
	{ read -r && ./program plain 3 jit 1 && kill "-$1" $pid && cat; } <started
	wait $pid
	(($? == $2)) && says '75.0% of 4 ' && no_instance
}
check "unwind-why: without a command, it watches until it is interrupted" signalled INT 0
check "unwind-why: the command gets SIGINT" signalled INT 130 bash -c 'echo >&2; exec sleep 20'
check "unwind-why: the command gets SIGTERM" signalled TERM 143 bash -c 'echo >&2; exec sleep 20'
check "unwind-why: it cleans up even after SIGKILL" signalled KILL 137
tracer userstacktrace_delay 0

check "unwind-why: not root" refuses 'needs root' \
	setpriv --reuid 1234 --regid 1234 --clear-groups bash -s <"$why"
check "unwind-why: no tracepoint" refuses 'does not have the tracepoint' \
	unshare -m sh -c 'mount -t tmpfs none "$0/events" && "$1" true' $tracefs "$why"
check "unwind-why: no such command" refuses 'no command absent' "$why" absent

echo 0 >$tracefs/events/syscalls/sys_enter_getppid/enable
