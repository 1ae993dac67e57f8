#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The type check for arm64.
. "$(dirname "$0")/../lib/common.sh"
. "$HARNESS/lib/lint.sh"
. "$HARNESS/lib/tap.sh"

check "sparse and W=1 for arm64" type_check
