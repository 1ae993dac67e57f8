#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The judge's own test, and every frame of Debian's arm64 programs.
. "$(dirname "$0")/../lib/suite.sh"
boot default 'harness/guest/all.sh judge && harness/guest/accuracy.sh \
	{python3,perl,sqlite3,xz,bash}:warm:127 python3:warm:4 perl:warm:8 \
	{python3,bash}:cold:127 sqlite3:capped:127'
