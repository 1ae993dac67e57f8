#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the guest: the selftest that runs a guest of its own. Few machines can nest KVM.
set -e
for module in virt/lib/irqbypass arch/x86/kvm/{kvm,kvm-amd}; do
	insmod "$KBUILD_OUTPUT/$module.ko"
done
test -e /dev/kvm
"$(dirname "$0")/selftests.sh" ^kvm_test
