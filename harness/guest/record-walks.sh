#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# record-walks.sh WALKS SECONDS SUBJECT...: in the guest, record one run of each subject in several
# ways at once. WALKS is some of deferred, immediate and dwarf, joined with commas. The recording
# goes to $OUT/SUBJECT/data, beside the subject's messages and perf maps. A subject that fails
# leaves no recording.
set -u
. "$(dirname "$0")/../lib/programs.sh"
. "$(dirname "$0")/../lib/subjects.sh"

declare -A terms=([deferred]='' [immediate]=',call-graph=fp'
	[dwarf]=',call-graph=dwarf,stack-size=65528')
IFS=, read -ra walks <<<"$1"
duration=$2
# The ring buffer holds a whole recording, because busy threads can starve perf.
ring=16M
[[ $1 != *dwarf* ]] || ring=128M
shift 2

alive() { kill -0 "$recorder" 2>/dev/null; }

# tell COMMAND: give perf a command, and wait until it has carried it out.
tell() {
	echo "$1" >&"$control"
	until read -rt 1 -u "$ack"; do alive || return; done
}

# The warm-up event has the tables compiled. The other events are a group, so that their timers
# start together and they sample the same instructions. perf takes commands only when its ring
# buffers are empty, which they may never be from then on. So the subject's death ends the recording.
measure() {
	tell 'enable warm-up' || return
	while [[ $ready && ! -e ready ]]; do
		alive && sleep 0.5 || return
	done
	sleep 2 && wait_for_tables && sleep 1 && wait_for_tables
	tell 'disable warm-up' && tell "enable ${walks[0]}" && sleep "$duration"
}

record() (
	local out=$OUT/$1 status=0 walk events=

	rm -rf "$out" && subject "$1" && mkdir "$out" && cd "$(mktemp -d)" || exit
	for walk in "${walks[@]}"; do
		events+=${events:+,}cpu-clock/name=$walk,period=$period${terms[$walk]}/
	done
	mkfifo control ack && exec {control}<>control {ack}<>ack
	# The subject gets a process group, so that all its processes can be killed.
	# shellcheck disable=SC2016
	perf record -q -N -B -m "$ring" -D -1 --control "fd:$control,$ack" -o recording \
		--call-graph fp,defer -e "cpu-clock/name=warm-up,period=$period,call-graph=fp/" \
		-e "{$events}" -- setsid bash -c 'echo $$ >group && exec "$@"' subject "${command[@]}" \
		>/dev/null 2>"$out/messages" &
	recorder=$!
	measure && kill -- "-$(<group)" || status=1
	wait "$recorder"
	kill -9 -- "-$(<group)" 2>/dev/null
	[[ ! -e /tmp/perf-$(<group).map ]] || cp "/tmp/perf-$(<group).map" "$out/map"
	((status)) || cp recording "$out/data"
	rm -rf "$PWD"
)

echo 1024 >/proc/sys/kernel/perf_event_max_stack
cat /proc/kallsyms >"$OUT/kallsyms"
for name; do
	start=$SECONDS
	record "$name"
	echo "# Recording $name took $((SECONDS - start))s" >&2
done
