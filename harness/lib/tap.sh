# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the suites report with.

# check TITLE COMMAND...: one test. Its output is shown if it fails.
check() {
	local title=$1 output
	shift

	if output=$("$@" 2>&1); then
		echo "ok - $title"
		grep '^# ' <<<"$output" || true
	else
		tail -n 60 <<<"$output" | sed 's/^/# /'
		echo "not ok - $title"
	fi
}

# refuses PATTERN COMMAND...: the command fails, and says this.
refuses() {
	local pattern=$1 output
	shift

	! output=$("$@" 2>&1) || { echo "it succeeded: $output"; return 1; }
	grep -qE -- "$pattern" <<<"$output" || { echo "no '$pattern' in: $output"; return 1; }
}

# silent COMMAND...: the command succeeds, and prints nothing.
silent() {
	local output

	output=$("$@" 2>&1) || output+=" (status $?)"
	[[ ! $output ]] || { echo "$output"; return 1; }
}
