#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Debian's arm64 bpftrace, and ftrace's immediate user stacks.
. "$(dirname "$0")/../lib/suite.sh"
boot default 'harness/guest/all.sh tracers'
