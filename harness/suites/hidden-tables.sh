#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Every frame of Debian's programs, whose unwind tables the judge can read and the kernel cannot.
. "$(dirname "$0")/../lib/suite.sh"
. "$(dirname "$0")/../lib/subjects.sh"

pick "${programs[@]}"
cases=()
for name in "${names[@]}"; do
	cases+=("$name":hidden:{127,8,4})
done
boot default "harness/guest/accuracy.sh ${cases[*]}"
