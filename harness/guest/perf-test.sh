#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the guest: perf-test.sh [PREFIX...]. Run the tests that this series adds to perf test, and print
# a line for each of their parts. With prefixes, run only the matching parts of the shell test.
cd "$TMPDIR" || exit
mapfile -t numbers < <(perf test list 2>&1 | awk -F: '/deferred call/ { print $1 + 0 }')
((${#numbers[@]} == 2)) || echo 'not ok - perf test has both suites'

run() {
	local prefix

	(($#)) || exec perf test -vv "${numbers[@]}"
	perf test -vv "${numbers[0]}" || return
	for prefix; do
		"$PERF_EXEC_PATH/tests/shell/record_defer.sh" "$prefix" || return
	done
}

run "$@" 2>&1 | sed -E \
	-e 's/^(.*) \[Success\]$/ok - perf: \1/; t' \
	-e 's/^(.*) \[Failed\]$/not ok - perf: \1/; t' \
	-e 's/^(.*) \[Skipped.*/ok # SKIP perf: \1/; t' \
	-e 's/^ *[0-9.]+: (.*[^ ]) *: Ok$/ok - perf test: \1/; t' \
	-e 's/^ *[0-9.]+: (.*[^ ]) *: FAILED!$/not ok - perf test: \1/; t' \
	-e 's/^ *[0-9.]+: (.*[^ ]) *: Skip.*/ok # SKIP perf test: \1/; t' \
	-e 's/^/# /'
exit "${PIPESTATUS[0]}"
