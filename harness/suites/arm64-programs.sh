#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Debian's arm64 programs, with our perf and with Debian's.
. "$(dirname "$0")/../lib/suite.sh"
boot default 'harness/guest/all.sh arm64-programs'
