# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# In the guest: run a tool of bcc in the current directory, and judge its output.

# The judge needs addresses, so this takes the place of bcc's lookup of symbols.
with_addresses='import bcc, runpy, sys
bcc.BPF.sym = staticmethod(lambda address, *unused, **options: b"%x" % address)
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")'

# A tool is ready when it has opened its perf events and sleeps. Its output is the file of its name.
start_bcc() {
	# The tools' own stacks must not pass for those of the program python3.
	ln -sf /usr/bin/python3 tool
	env --default-signal=INT ./tool -uc "$with_addresses" "/usr/sbin/$1-bpfcc" \
		"${@:2}" >"$1" 2>"$1.errors" &
	tracer=$!
	until [[ $(readlink /proc/$tracer/fd/*) = *perf_event* &&
		$(<"/proc/$tracer/wchan") =~ nanosleep|poll ]]; do
		kill -0 $tracer 2>/dev/null || { tail "$1.errors"; exit 1; }
		sleep 1
	done
}

# Folded output has the command, the frames from the outermost, and the count. A stack whose hash
# collides with another's is lost in BPF's map, whatever the walk has found.
folded() {
	awk -v name="$2" '{ count = $NF; sub(/ [0-9]+$/, ""); gsub(/ /, "_"); n = split($0, frame, ";") }
		frame[1] == name && !/Missed_User_Stack/ {
			printf "%s", count; while (n > 1) printf " %s", frame[n--]; print ""
		}
	' "$1" | listed_are whole "$2" 127
}
