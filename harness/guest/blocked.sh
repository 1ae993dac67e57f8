#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the guest: how long it takes to print the stacks of 1,000 blocked threads, from empty tables.
set -euo pipefail
. "$(dirname "$0")/../lib/tables.sh"
. "$(dirname "$0")/../lib/threads.sh"

# The first run reads the tool's files from the host.
quietly() { "$@" >/dev/null; }

row() {
	quietly "${@:2}"
	empty_tables
	echo "| $1 | $(busy_milliseconds quietly "${@:2}") |"
}

start_threads 1000
printf '| 1,000 threads | milliseconds |\n|---|--:|\n'
row 'unwind-stacks' unwind-stacks "$pid"
row 'eu-stack' eu-stack -p "$pid"
row 'without symbols: cat user_stack' cat "/proc/$pid"/task/*/user_stack
row 'without symbols: eu-stack -q' eu-stack -q -p "$pid"
