#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# kernel.sh FLAVOUR: configure and build a kernel in build/obj/FLAVOUR.
. "$(dirname "$0")/../lib/common.sh"

flavour=$1
variants='(debug|kcsan|rt|nopreempt|up)'
case $flavour in
default) fragments='guest tracing unwind' ;;
off) fragments='guest' ;;
base | mainline) fragments='guest tracing' ;;
*)
	[[ $flavour =~ ^$variants(\+$variants)*$ ]] ||
		die "KERNEL=$flavour is not default, off, base, or some of $variants joined with +"
	fragments="guest tracing unwind ${flavour//+/ }"
	;;
esac
obj=$BUILD/obj/$flavour
# shellcheck disable=SC2086
"$HARNESS/build/configure.sh" "$flavour" $fragments

targets=(bzImage)
! grep -q '=m$' "$obj/wanted" || targets+=(modules)
step "kernel-$flavour" "Building the $flavour kernel" kmake "$flavour" "${targets[@]}"

# Only a build of the whole kernel shows what objtool thinks of the user access windows.
if grep -E 'objtool: .*unwind_|unwind[^ ]*: warning: ' "$BUILD/log/kernel-$flavour.log" >&2; then
	find "$obj" \( -name vmlinux.o -o -path '*unwind*.o' \) -delete
	die "the build warns about the unwinder"
fi
