#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2154
# In the guest: runtimes.sh SUBJECT... Both walks give whole stacks, with the right callers.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/../lib/record.sh"

is_whole() {
	local conditions

	case $1 in
	# The judge reads Go's .debug_frame, but the kernel does not, so it may skip a caller there.
	go-* | cgo*) conditions=('100 * whole >= 99 * stacks' 'invented == 0') ;;
	# LuaJIT's unwind entry is wrong for the helpers of its interpreter, where libdw stops too.
	luajit-*) conditions=('complete >= 1000' '100 * exact >= 99 * complete' 'false == 0') ;;
	*) conditions=('100 * whole >= 99 * stacks' 'by_tables == 0') ;;
	esac
	expect "$2" "$OUT/$1" 'stacks >= 1000' "${conditions[@]}"
}

for name; do
	subject "$name"
	named=yes check "$name is recorded" measure "$OUT/$name" "$name" warm 1024 1200 immediate deferred
	for walk in deferred immediate; do
		check "$name, $walk: the stacks are whole" is_whole "$name" $walk
		((!${#chains[@]})) || check "$name, $walk: the callers are right" has_callers "$name" $walk
	done
done
