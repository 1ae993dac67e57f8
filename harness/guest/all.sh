#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the guest: all.sh SCRIPT...: run each of these, and fail if any does.
status=0
for script; do
	"$(dirname "$0")/$script.sh" || { echo "not ok - $script.sh ended with status $?"; status=1; }
done
exit $status
