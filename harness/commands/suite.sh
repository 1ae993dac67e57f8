#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# suite.sh NAME: run one row of harness/suites/table. What it needs must be built already.
. "$(dirname "$0")/../lib/common.sh"
. "$HARNESS/lib/table.sh"

[[ ${1:-} && ${command_of[$1]:-} ]] || die "there is no suite '${1:-}'; there are: ${suites[*]}"
cd "$HARNESS/suites"
ARCH=${arch_of[$1]} SUITE=$1 SUITE_KERNEL=${kernel_of[$1]} \
	on_base "${linux_of[$1]}" exec bash -c ". ../lib/common.sh; . ../lib/suite.sh; ${command_of[$1]}"
