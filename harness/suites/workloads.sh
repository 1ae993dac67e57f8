#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The guest can run servers, containers and BPF tools, and unwind-why explains short stacks.
. "$(dirname "$0")/../lib/common.sh"
. "$HARNESS/lib/suite.sh"

gcc -O2 -Wall -Werror -fPIE -pie -o "$BUILD/bin/short_stacks" "$HARNESS/guest/short_stacks.c"
boot default 'harness/guest/all.sh workloads why bpf'
