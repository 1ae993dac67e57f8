# shellcheck shell=bash
# In the guest: run Debian's five programs under a tool, and judge the stacks that it prints.
. "$(dirname "${BASH_SOURCE[0]}")/judge.sh"
. "$(dirname "${BASH_SOURCE[0]}")/subjects.sh"
. "$(dirname "${BASH_SOURCE[0]}")/tables.sh"

# This gives over 1,000 samples under emulation.
seconds=15

# The guest's file system is slow, so the files of the command are read into the page cache first.
start_cold() { files_of_command | xargs cat >/dev/null && empty_tables; }

# bcc compiles against this kernel's headers. An installed kernel has them in place.
provide_headers() {
	[[ ! -d /lib/modules/$(uname -r)/build ]] || return 0
	export BCC_KERNEL_SOURCE=$TMPDIR/headers
	mkdir "$BCC_KERNEL_SOURCE" &&
		mount -t overlay -o "lowerdir=$KBUILD_OUTPUT:$TREE" none "$BCC_KERNEL_SOURCE"
}

# run_each KIND [FILE]: run each program for a while from empty tables, with its output there.
# They are then stopped and not killed, so that their mappings can still be found.
run_each() {
	local program

	stopped=()
	for program in "${programs[@]}"; do
		"$1" "$program" && start_cold
		"${command[@]}" >"${2:-/dev/null}" &
		stopped+=($!)
		sleep $seconds
		kill -STOP $!
	done
}

kill_stopped() { { kill -9 "${stopped[@]}" && wait "${stopped[@]}"; } 2>/dev/null; }

# record_truth PROGRAM PID SECONDS PERF-OPTION...: let the process run for that long, and record its
# mappings and copies of its stack at an event. The judge finds the true stacks in those.
# The recording ends at some 3,000 copies, because more could fill the guest's memory. perf then
# sends SIGTERM to its command, which must still stop the process.
record_truth() {
	rm -f "$TMPDIR/truth-$1"
	# shellcheck disable=SC2016
	/usr/bin/perf record -q -N -B --no-bpf-event -m 16M -o "$TMPDIR/truth-$1" -p "$2" "${@:4}" \
		--max-size 96M --call-graph dwarf,32768 -- \
		sh -c 'trap "" TERM; kill -CONT $0; sleep $1; kill -STOP $0' "$2" "$3"
}

# truth_of_each SECONDS PERF-OPTION...: the same for the processes that run_each has stopped.
truth_of_each() {
	local i

	for i in "${!programs[@]}"; do
		record_truth "${programs[i]}" "${stopped[i]}" "$@"
	done
}

# listed_are COUNT PROGRAM LIMIT: of 1,000 or more stacks on standard input, 99% are whole or exact.
listed_are() { mostly "$1" listed 1000 -l "$3" "$TMPDIR/truth-$2"; }

# user_stacks_of PROGRAM: print for the judge those that the trace on standard input has.
user_stacks_of() {
	awk -v name="$1" '
		function finish() { if (inside) print 1 frames }
		/<user stack trace>/ { finish(); inside = index($1, name "-") == 1; frames = "" }
		/^ => / { gsub(/[<>]/, "", $2); frames = frames " " $2 }'
}
