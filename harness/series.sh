#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Write the series to build/series, as mails for git am.
. "$(dirname "$0")/lib.sh"

"$HARNESS/base.sh"
"$HARNESS/stack.sh"
rm -rf "$BUILD/series"
stack_git format-patch -q --no-signature --no-signoff --no-cover-letter --zero-commit \
	-o "$BUILD/series" base
say "$(patch_names | wc -l) patches are in build/series"
