#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The commands of the Makefile with ARCH=arm64.
exec "$(dirname "$0")/commands.sh"
