#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The judge's own test, and every frame of both walks in each state of the tables.
. "$(dirname "$0")/../lib/suite.sh"
boot default 'harness/guest/all.sh judge && harness/guest/accuracy.sh \
	python3:warm:127 perl:cold:127 sqlite3:capped:8 python3:hidden:4'
