#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the guest: does 6.12's unpatched perf see whole stacks in what perf inject has merged?
. "$(dirname "$0")/../lib/tap.sh"
cd "$TMPDIR" || exit

old() { "$BUILD/perf-base/perf" script -F ip,sym "$@" 2>&1; }
merge() { perf inject --merge-callchains "$@"; }
record() {
	perf record -q -e cpu-clock -F 200 --call-graph fp,defer "$@" -- perf test -w noploop 1
}

# Reads all that the old perf says: the stacks that ours finds in the recording, and no warning.
same_as_in() {
	diff - <(perf script -F ip,sym -i "$1" 2>/dev/null) &&
		(($(perf script -F ip,sym -i "$1" | grep -c cmd_test) >= 20))
}

from_a_file() { merge -i file.data -o merged.data && old -i merged.data | same_as_in file.data; }
from_a_pipe() { merge -i pipe.data | old -i - | same_as_in pipe.data; }

record -o file.data
record -o - >pipe.data
check "an unpatched perf refuses a deferred recording" refuses 'Reserved bits' old -i file.data
check "an unpatched perf reads a merged file" from_a_file
check "an unpatched perf reads a merged pipe" from_a_pipe
