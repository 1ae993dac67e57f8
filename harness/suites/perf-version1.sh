#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016
# The perf of the first release makes recordings, and today's perf reports the same as it does.
. "$(dirname "$0")/../lib/common.sh"

release=02e2e89
old=$BUILD/version1

if [[ ! -x $old/perf ]]; then
	git -C "$TOP" cat-file -e "$release^{commit}" ||
		die "this needs the repository's history, with commit $release"
	rm -rf "$old" && mkdir -p "$old/source"
	git -C "$TOP" archive $release | tar -x -C "$old/source"
	step version1 "Building the perf of $release" make -C "$old/source" KSRC="$BASE" perf
	cp "$old/source/build/perf/perf" "$old"
	rm -rf "$old/source"
fi

KERNEL=default NAME=perf-version1 "$HARNESS/commands/run.sh" '
	. harness/lib/tap.sh && cd "$TMPDIR" || exit
	old=$BUILD/version1/perf
	record() {
		$old record -q -N --call-graph fp,defer "$@" -- \
			perl -e "for (1..20) { @k = sort map { qq(x\$_) } 1..3000; select(\$u, \$u, \$u, 0.01) }"
	}
	same() {
		$old "${@:2}" -i "$1" >old 2>&1 && perf "${@:2}" -i "$1" >new 2>&1 &&
			diff old new && grep -q perl_run new
	}
	record -e cpu-clock -F 500 -o timer.data
	record -a -e sched:sched_switch -o switches.data
	for file in timer.data switches.data; do
		check "version 1: perf report of $file" same $file report --stdio
		check "version 1: perf script of $file" same $file script
	done'
