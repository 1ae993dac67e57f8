#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The selftest that runs a guest of its own. It is emulated, because few machines can nest KVM.
. "$(dirname "$0")/../lib/suite.sh"

for kernel in default debug; do
	# shellcheck disable=SC2016
	ACCEL=${ACCEL:-tcg} boot $kernel 'set -e
		for module in virt/lib/irqbypass arch/x86/kvm/{kvm,kvm-amd}; do
			insmod "$KBUILD_OUTPUT/$module.ko"
		done
		test -e /dev/kvm; harness/guest/selftests.sh ^kvm_test' || exit
done
