#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the guest: the judge notices each kind of fault in stacks that libgcc has found.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/../lib/judge.sh"
cd "$TMPDIR" || exit

# finds 'FAULT [OPTION...]' CONDITION...: see judge/forge.c for the first argument.
finds() {
	local arguments walk=immediate

	read -ra arguments <<<"$1"
	[[ $1 != *deferred* ]] || walk=deferred
	"$BUILD/judge/forge" data "${arguments[@]}" >list && "$judge" data >report &&
		expect $walk report 'stacks == 1' "${@:2}" | grep -v '^# '
	return "${PIPESTATUS[0]}"
}

# finds_listed FAULT CONDITION...: the same for a stack that is only a list of addresses.
finds_listed() {
	"$BUILD/judge/forge" data "$1" >list && "$judge" -l 64 data <list >report &&
		expect listed report 'stacks == 1' "${@:2}" | grep -v '^# '
	return "${PIPESTATUS[0]}"
}

check "judge: a right stack is exact" finds none exact complete
check "judge: so is one that ends at the depth limit" finds limit exact
check "judge: so is a deferred one" finds 'none deferred' exact
check "judge: one through a signal frame is whole" finds 'none signal' whole
check "judge: a short stack" finds short short
check "judge: a cookie without an answer" finds 'unanswered deferred' short
check "judge: an invented caller" finds invented false by_tables invented beyond_stock
check "judge: the same in a deferred stack" finds 'invented deferred' false invented
check "judge: a skipped caller" finds skipped false by_tables '!invented' '!beyond_stock'
check "judge: a frame outside code" finds outside-code false outside_code
check "judge: a frame after the outermost" finds stale false invented

check "judge: beyond code without a table, a right stack is only plausible" \
	finds 'none no-table' plausible '!complete'
check "judge: a short stack there" finds 'short no-table' short
check "judge: a frame there that follows no call" finds 'after-no-call no-table' false
check "judge: a frame there after the outermost" finds 'stale no-table' false
# On arm64, the place of a return address does not tell where its frame starts.
[[ $HOSTTYPE != x86_64 ]] ||
	check "judge: a skipped caller there" finds 'skipped-outer no-table' false by_tables

check "judge: without a copy, a right stack is only plausible" finds 'none no-copy' plausible
check "judge: a short stack without a copy" finds 'short no-copy' short
check "judge: a frame outside code without a copy" finds 'outside-code no-copy' false outside_code
check "judge: no stack without a copy" finds 'empty no-copy' short
stackless() { "$BUILD/judge/forge" data empty no-copy exited >list && "$judge" data | grep stackless=1; }
check "judge: no stack after the thread's exit is counted apart" stackless

check "judge: a listed stack that is a true one" finds_listed none exact
check "judge: a short listed stack" finds_listed short short
check "judge: a listed stack that skips a caller is not exact" finds_listed skipped '!exact'
check "judge: a listed frame that follows no call" finds_listed after-no-call false

check "judge: a condition that does not hold fails" refuses 'does not hold: exact' finds short exact
head -c 2000 data >truncated
check "judge: a truncated recording" refuses truncated "$judge" truncated
