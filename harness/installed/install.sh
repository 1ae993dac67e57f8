#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In a fresh Debian, on its own kernel: install the packages as docs/install.md says.
set -e
. "$(dirname "$0")/../lib/documented.sh"

grub-install /dev/vda
update-grub
ln -s "$BUILD" ~admin/build
documented 'sudo apt install' <<<y
documented 'sudo grub-reboot'

# The selftests load these two. That also shows that the package of headers works.
mkdir "$KBUILD_OUTPUT"
cp -r samples kernel "$KBUILD_OUTPUT"
printf 'obj-m += %s\n' samples/unwind/whocalls.o kernel/unwind/tests/test_unwind.o \
	>"$KBUILD_OUTPUT/Kbuild"
env -u KBUILD_OUTPUT make -j2 -C /lib/modules/*-unwind/build M="$KBUILD_OUTPUT" modules
