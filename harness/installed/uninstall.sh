#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In an installed Debian: uninstall.sh [done]. Remove the packages as docs/install.md says; with
# "done", check the boot after that.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/../lib/documented.sh"
. "$(dirname "$0")/../lib/judge.sh"

nothing_left() {
	! find /boot /usr/{bin,lib,libexec,src} -maxdepth 2 ! -name 'libunwind*' \
		\( -name '*[-_]unwind*' -o -name 'unwind-*' \) | grep . &&
		! grep unwind /boot/grub/grub.cfg && silent dpkg --audit &&
		! dpkg -s linux-libc-dev | grep unwind
}

reads_the_recording() {
	perf report -i ~admin/merged.data --stdio --no-children -g caller --comms python3 |
		grep -m1 Py_BytesMain
}

check "GRUB has booted Debian's kernel" grep -e '-amd64$' /proc/sys/kernel/osrelease
if [[ ${1:-} ]]; then
	check "every service has started" silent systemctl --failed --no-legend
	check "Debian's perf reads the converted recording" reads_the_recording
else
	check "the packages are removed" documented 'sudo apt purge' <<<y
	check "nothing is left behind" nothing_left
	check "that was every command of the removal" all_followed Uninstall
fi
