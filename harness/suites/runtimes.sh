#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Language runtimes, musl, busybox and assembly: both walks give whole stacks, with the right callers.
. "$(dirname "$0")/../lib/suite.sh"
. "$(dirname "$0")/../lib/subjects.sh"

pick "${suite_subjects[@]}"
# Libraries choose their assembly by the CPU's model and features, so the guest gets a real one's.
GUEST_CPU=Skylake-Client boot "${KERNEL:-default}" "harness/guest/runtimes.sh ${names[*]}"
