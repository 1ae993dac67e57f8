#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Debian's perf.
. "$(dirname "$0")/../lib/suite.sh"
boot default 'harness/guest/all.sh distro-perf'
