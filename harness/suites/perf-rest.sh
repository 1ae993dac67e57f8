#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# All that the series adds to perf test.
. "$(dirname "$0")/../lib/suite.sh"
boot default 'harness/guest/all.sh perf-test'
