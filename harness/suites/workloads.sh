#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The guest can run servers, containers and BPF tools.
. "$(dirname "$0")/../lib/suite.sh"
boot default 'harness/guest/all.sh workloads bpf'
