#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the guest: the tests that this series adds to perf test, a line for each of their parts.
cd "$TMPDIR" || exit
mapfile -t numbers < <(perf test list 2>&1 | awk -F: '/deferred call/ { print $1 + 0 }')
((${#numbers[@]} == 2)) || echo 'not ok - perf test has both suites'
perf test -vv "${numbers[@]}" 2>&1 | sed -E \
	-e 's/^(.*) \[Success\]$/ok - perf: \1/; t' \
	-e 's/^(.*) \[Failed\]$/not ok - perf: \1/; t' \
	-e 's/^(.*) \[Skipped.*/ok # SKIP perf: \1/; t' \
	-e 's/^ *[0-9.]+: (.*[^ ]) *: Ok$/ok - perf test: \1/; t' \
	-e 's/^ *[0-9.]+: (.*[^ ]) *: FAILED!$/not ok - perf test: \1/; t' \
	-e 's/^ *[0-9.]+: (.*[^ ]) *: Skip.*/ok # SKIP perf test: \1/; t' \
	-e 's/^/# /'
exit "${PIPESTATUS[0]}"
