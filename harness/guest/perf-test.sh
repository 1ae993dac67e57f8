#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the guest: the tests that this series adds to perf test, a line for each of their parts.
perf test -vv 'deferred call' 2>&1 | sed -E \
	-e 's/^(.*) \[Success\]$/ok - perf: \1/; t' \
	-e 's/^(.*) \[Failed\]$/not ok - perf: \1/; t' \
	-e 's/^(.*) \[Skipped.*/ok # SKIP perf: \1/; t' \
	-e 's/^ *[0-9.]+: (.*[^ ]) *: Ok$/ok - perf test: \1/; t' \
	-e 's/^ *[0-9.]+: (.*[^ ]) *: FAILED!$/not ok - perf test: \1/; t' \
	-e 's/^ *[0-9.]+: (.*[^ ]) *: Skip.*/ok # SKIP perf test: \1/; t' \
	-e 's/^/# /'
