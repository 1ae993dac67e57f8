#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# short-stacks.sh SCRIPT...: build the program with known short stacks, and run these in the guest.
. "$(dirname "$0")/../lib/common.sh"
. "$HARNESS/lib/suite.sh"

mkdir -p "$BUILD/out/$SUITE"
gcc -O2 -Wall -Werror -fPIE -pie -o "$BUILD/out/$SUITE/short_stacks" "$HARNESS/guest/short_stacks.c"
guest all "$@"
