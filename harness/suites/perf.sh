#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The perf tool: its unit tests, some commands, and the stacks of Debian's programs.
. "$(dirname "$0")/../lib/suite.sh"
boot default 'harness/guest/all.sh stock &&
	harness/guest/perf-test.sh stored_format lost script report child_still_asleep'
