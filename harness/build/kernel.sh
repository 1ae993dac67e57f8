#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# kernel.sh FLAVOUR [kvm]: configure and build a kernel in build/obj/FLAVOUR, with the modules
# of this series. With "kvm", also build KVM's modules, which one suite loads.
. "$(dirname "$0")/../lib/common.sh"

flavour=$1
obj=$BUILD/obj/$flavour
fragments=$(fragments_of "$flavour")
[[ $flavour != btf ]] || "$HARNESS/build/deps.sh" btf
# shellcheck disable=SC2086
"$HARNESS/build/configure.sh" "$flavour" $fragments

targets=("$IMAGE")
if [[ ${2:-} = kvm ]]; then
	targets+=(modules)
elif grep -qx CONFIG_SAMPLE_UNWIND=m "$obj/wanted"; then
	targets+=(kernel/unwind/tests/test_unwind.ko samples/unwind/whocalls.ko)
fi
step "kernel-$flavour" "Building the $flavour kernel" kmake "$flavour" "${targets[@]}"

# Only a build of the whole kernel shows what objtool thinks of the user access windows, and of
# the hook in the entry code, which must not be instrumented.
if grep -E 'objtool: .*(unwind_|noinstr)|unwind[^ ]*: warning: ' "$BUILD/log/kernel-$flavour.log" >&2; then
	find "$obj" \( -name vmlinux.o -o -path '*unwind*.o' \) -delete
	die "the build warns about the unwinder"
fi
