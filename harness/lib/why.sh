# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# In the guest: what the tests of unwind-why have in common. They keep its report in "report".

why=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../../tools/unwind/unwind-why")
tracefs=/sys/kernel/tracing

# says TEXT...: the report has each of these, in this order.
says() {
	local rest text

	rest=$(<report)
	for text; do
		[[ $rest = *"$text"* ]] || { echo "no '$text' in:"; cat report; return 1; }
		rest=${rest#*"$text"}
	done
}

# lacks REGEX: the report has no match.
lacks() { ! grep -qE -- "$1" report || { echo "'$1' is in:"; cat report; return 1; }; }

# Keep the tracepoint attached, because attaching it is slow under emulation.
hold_tracepoint() {
	mkdir -p $tracefs/instances/hold &&
		echo 1 >$tracefs/instances/hold/events/unwind/user_unwind_reason/enable
}
