# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# In the guest: give the selftests what an administrator would. Swap, and a disk.
busybox mkswap /dev/ram0 >/dev/null && busybox swapon /dev/ram0 &&
	mkdir /run/disk && mke2fs -q /dev/ram1 && busybox mount -t ext2 /dev/ram1 /run/disk &&
	chmod 1777 /run/disk && export TMPDIR=/run/disk
