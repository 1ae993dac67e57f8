#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The selftests, ftracetest's new cases, and ftrace's stacks through the stock tools.
. "$(dirname "$0")/../lib/suite.sh"
boot default "harness/guest/all.sh ftrace && harness/guest/selftests.sh '$gate_default'"
