#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The BPF helpers that need the kernel's type information.
. "$(dirname "$0")/../lib/suite.sh"
boot btf 'TMPDIR=/dev/shm build/selftests/bpf_test_btf'
