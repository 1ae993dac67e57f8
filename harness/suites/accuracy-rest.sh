#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Every frame of Debian's programs: warm at three depth limits, cold, and at a small cap.
. "$(dirname "$0")/../lib/suite.sh"
. "$(dirname "$0")/../lib/subjects.sh"

pick "${programs[@]}"
cases=()
for name in "${names[@]}"; do
	cases+=("$name":{warm:{127,8,4},cold:127,capped:127})
done
boot default "harness/guest/accuracy.sh ${cases[*]}"
