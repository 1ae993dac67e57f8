#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Debian's bcc tools.
. "$(dirname "$0")/../lib/suite.sh"
boot default 'harness/guest/all.sh bcc'
