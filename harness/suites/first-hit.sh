#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The only hit of four unchanged tools.
. "$(dirname "$0")/../lib/suite.sh"
boot default 'harness/guest/all.sh first-hit'
