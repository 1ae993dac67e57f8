#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Record CMD in the guest in the way that MODE names, print its call graph and why stacks were
# short, and draw a flame graph.
. "$(dirname "$0")/../lib/common.sh"

export NAME=${NAME:-profile}
out=$BUILD/out/$NAME
command=${CMD:-"/usr/bin/python3 -c 'import json, re
for _ in range(40):
    text = json.dumps({str(n): list(range(n % 50)) for n in range(400)})
    sorted(re.findall(\"[0-9]+\", text), key=int), json.loads(text)'"}

case ${MODE:-defer} in
defer) call_graph=fp,defer ;;
immediate) call_graph=fp ;;
dwarf) call_graph=dwarf ;;
*) die "MODE=$MODE is none of: defer immediate dwarf" ;;
esac

"$HARNESS/build/deps.sh" profile
rm -rf "$out"
say "== Recording in the guest"
"$HARNESS/commands/run.sh" "harness/guest/profile.sh $call_graph $(printf %q "$command")"
perl /usr/share/perl5/Devel/NYTProf/flamegraph.pl --hash --minwidth 1 \
	--title "perf record --call-graph $call_graph" <"$out/folded" >"$out/flamegraph.svg"
say "The recording is $out/perf.data, and the flame graph $out/flamegraph.svg"
