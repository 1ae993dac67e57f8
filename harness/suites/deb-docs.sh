#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Three boots through GRUB: use the packages as the documentation says, remove them, and go on.
. "$(dirname "$0")/../lib/common.sh"
. "$HARNESS/lib/debian-guest.sh"

disk=$DISKS/docs.img
trap 'rm -f "$disk"' EXIT
cp --sparse=always "$DISKS/installed.img" "$disk"
for script in use.sh uninstall.sh 'uninstall.sh done'; do
	KEEP=yes boot_debian "$SUITE" "$disk" grub "harness/installed/$script"
done
