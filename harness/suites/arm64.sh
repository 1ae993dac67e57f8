#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# KUnit and the selftests on arm64.
. "$(dirname "$0")/../lib/suite.sh"
boot default "harness/guest/selftests.sh '$gate_default'" &&
	boot_with_nmis default 'harness/guest/selftests.sh module_test'
