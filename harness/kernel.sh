#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# kernel.sh FLAVOUR: configure and build a kernel in build/obj/FLAVOUR.
. "$(dirname "$0")/lib.sh"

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

# The last word on each option, from all the fragments.
wanted=$(for name in $fragments; do cat "$HARNESS/config/$name.config"; done |
	awk -F'[ =]' '/^CONFIG_/ { o[$1] = $0 } /^# CONFIG_/ { o[$2] = $0 }
		END { for (n in o) print o[n] }' | sort)

configure() {
	kmake "$flavour" tinyconfig &&
		(cd "$obj" && "$BASE/scripts/kconfig/merge_config.sh" -m .config wanted.new) &&
		kmake "$flavour" olddefconfig
}

"$HARNESS/deps.sh" kernel
mkdir -p "$obj"
if [[ ! -f $obj/wanted || $(<"$obj/wanted") != "$wanted" ]]; then
	printf '%s\n' "$wanted" >"$obj/wanted.new"
	step "config-$flavour" "Configuring the $flavour kernel" configure
	# Kconfig drops an option whose dependencies are not met, and only warns.
	dropped=$(grep '^CONFIG_' "$obj/wanted.new" | grep -vxFf "$obj/.config" || true)
	if [[ $dropped && $flavour = mainline ]]; then
		say "mainline has no: $dropped"
	elif [[ $dropped ]]; then
		die "the $flavour kernel's configuration lost: $dropped"
	fi
	mv "$obj/wanted.new" "$obj/wanted"
fi

targets=(bzImage)
! grep -q '=m$' "$obj/wanted" || targets+=(modules)
step "kernel-$flavour" "Building the $flavour kernel" kmake "$flavour" "${targets[@]}"

# Only a build of the whole kernel shows what objtool thinks of the user access windows.
if grep 'objtool: .*unwind_' "$BUILD/log/kernel-$flavour.log" >&2; then
	rm "$obj/vmlinux.o"
	die "objtool warns about the unwinder"
fi
