#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the guest: what unwind-why tells the users of Java and node.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/../lib/why.sh"
cd "$TMPDIR" && hold_tracepoint || exit

# profile CALL-GRAPH SECONDS COMMAND...
profile() {
	"$why" -o report perf record -q -N -B --no-bpf-event -o data -e cpu-clock -F 99 \
		--call-graph "$1" timeout "${@:2}" >/dev/null
	sed 's/^/# /' report
}
share_is() { awk "NR == 1 { exit !(\$1 + 0 $1) }" report; }

java() {
	profile fp 20 /usr/lib/jvm/default-java/bin/java -cp "$BUILD/runtimes" Collections &&
		share_is '>= 97' && says 'A heuristic found'
}
check "a JVM needs no flag" java

# Under emulation, exec cannot compile all of node in its second. A deferred walk does not need that.
node() {
	profile fp,defer 15 \
		node -e 'for (;;) JSON.parse(JSON.stringify([...Array(999).keys()].sort()))' &&
		share_is '>= 97' && lacks '[Bb]uild it|JVM'
}
check "node is not to be rebuilt" node
