#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# On arm64 under the checkers: some selftests, and the soaks with and without NMIs.
. "$(dirname "$0")/../lib/suite.sh"
boot debug "harness/guest/selftests.sh '^(kunit|soak.*|arm64_test_pac|(failslab|perf)_test)$'" &&
	boot_with_nmis debug "harness/guest/selftests.sh '^(module_test|soak.*)$'"
