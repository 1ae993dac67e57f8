#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In a guest that has booted with one CPU: soak.sh SAMPLES SEED. Run both soaks on two CPUs.
. "$(dirname "$0")/setup.sh" || exit

start_second_cpu && enter_selftests && ./soak "$@" && ./soak_immediate "$@"
