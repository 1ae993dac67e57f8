#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The selftests that the default suite leaves out.
. "$(dirname "$0")/../lib/suite.sh"
boot default "harness/guest/selftests.sh -v '$gate_default'"
