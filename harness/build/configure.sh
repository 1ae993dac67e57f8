#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# configure.sh FLAVOUR FRAGMENT...: configure build/obj/FLAVOUR as tinyconfig plus these files of
# harness/config and of its directory for ARCH.
# A fragment may also be a line, such as CONFIG_MODULES=n. The last word counts.
. "$(dirname "$0")/../lib/common.sh"

flavour=$1
shift
obj=$BUILD/obj/$flavour

wanted=$(for fragment; do
	case $fragment in
	CONFIG_*=n) echo "# ${fragment%=n} is not set" ;;
	CONFIG_*) echo "$fragment" ;;
	*) find "$HARNESS"/config{,/"$ARCH"} -maxdepth 1 -name "$fragment.config" -exec cat {} + ;;
	esac
done | awk -F'[ =]' '/^CONFIG_/ { o[$1] = $0 } /^# CONFIG_/ { o[$2] = $0 }
	END { for (n in o) print o[n] }' | sort)

configure() {
	kmake "$flavour" tinyconfig &&
		(cd "$obj" && "$BASE/scripts/kconfig/merge_config.sh" -m .config wanted.new) &&
		kmake "$flavour" olddefconfig
}

"$HARNESS/build/deps.sh" kernel
"$HARNESS/build/cross.sh"
[[ ! -f $obj/wanted || $(<"$obj/wanted") != "$wanted" ]] || exit 0
mkdir -p "$obj"
printf '%s\n' "$wanted" >"$obj/wanted.new"
step "config-$flavour" "Configuring the $flavour kernel" configure
# Kconfig drops an option whose dependencies are not met, and only warns.
dropped=$(grep '^CONFIG_' "$obj/wanted.new" | grep -vxFf "$obj/.config" || true)
[[ ! $dropped ]] || die "the $flavour kernel's configuration lost: $dropped"
mv "$obj/wanted.new" "$obj/wanted"
