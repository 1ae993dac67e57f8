# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# The selftests of the first suite for each kernel. The suites named *-rest run the others.

# The parsers suite checks the other ways of linking on the host.
gate_default='^(kunit|soak|.*_test|.*_test_(32|pie|static|sframe3|bti|pac))$'
# The checkers make a test ten times slower, so this leaves out the longest.
gate_debug='^(kunit|.*_test_(pie|cgroup)|(.*cgroup|compiled|.*failslab|files|memory)_test|'
gate_debug+='(immediate|module|numa|perf|stacks|stop|versions)_test)$'

# boot KERNEL COMMAND: run a command in the guest, with logs that are named after the suite.
boot() {
	KERNEL=$1 NAME=$(basename "$0" .sh) TIMEOUT=3000 "$(dirname "$0")/../commands/run.sh" "$2"
}

# The same on arm64, where the PMU's overflows are then NMIs. That is slow to emulate.
boot_with_nmis() { BOOT=irqchip.gicv3_pseudo_nmi=1 boot "$@"; }
