#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The selftests with pages of 64 KiB.
. "$(dirname "$0")/../lib/suite.sh"
boot 64k "harness/guest/selftests.sh '$gate_default'"
