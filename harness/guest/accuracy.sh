#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the guest: accuracy.sh PROGRAM:STATE:DEPTH... Every frame of both walks is compared with what
# libdw finds at the same instruction. lib/record.sh describes the states.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/../lib/record.sh"

# with_misses WALK SAMPLES COUNTER: the walks run apart, because one would compile tables for the other.
# Short stacks and skipped callers are expected, as in any walk by frame pointers.
with_misses() {
	local misses

	misses=$(counter "$3")
	measure "$report-$1" "$program" "$state" "$depth" "$2" "$1" &&
		expect "$1" "$report-$1" "stacks >= $2" "$(counter "$3") > $misses" \
			'100 * complete >= 99 * stacks' 'beyond_stock == 0'
}

# both_walks SAMPLES CLAIM CONDITION...
both_walks() {
	local walk

	check "$title: it is recorded" \
		measure "$report" "$program" "$state" "$depth" "$1" immediate deferred
	for walk in immediate deferred; do
		check "$title, $walk: $2" expect $walk "$report" "stacks >= $1" "${@:3}"
	done
}

for case; do
	IFS=: read -r program state depth <<<"$case"
	title="$program, $state, depth $depth"
	report=$OUT/$program-$state-$depth
	case $state in
	warm)
		both_walks 1000 '99% are exact, and none is false' \
			'100 * exact >= 99 * stacks' 'false == 0'
		;;
	hidden)
		both_walks 2000 'at most 0.1% are false, and no frame is outside code' \
			'100 * complete >= 99 * stacks' '1000 * false <= stacks' 'outside_code == 0'
		;;
	cold | capped)
		claim='no false frame that the stock walk lacks'
		check "$title, immediate: $claim" with_misses immediate 1000 immediate_misses
		# At a small cap, each deferred walk compiles several chunks.
		check "$title, deferred: $claim" with_misses deferred 200 table_misses
		;;
	*) echo "not ok - there is no state '$state'" ;;
	esac
done
