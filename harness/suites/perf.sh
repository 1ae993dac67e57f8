#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The perf tool: its own tests, and the stacks of Debian's programs.
. "$(dirname "$0")/../lib/suite.sh"
boot default 'harness/guest/all.sh perf-test stock'
