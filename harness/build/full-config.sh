#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# full-config.sh FLAVOUR [CONFIG]: configure build/obj/FLAVOUR from a whole configuration, and turn
# the series on. CONFIG is a file, or "cloud" or "rt" for those of Debian. The default is Debian's
# general configuration.
. "$(dirname "$0")/../lib/common.sh"
. "$HARNESS/lib/debian.sh"

flavour=$1
file=${2:-}
config=$BUILD/obj/$flavour/.config

case $file in
'') debians=none_$DEBIAN_ARCH ;;
cloud) debians=none_cloud-$DEBIAN_ARCH ;;
rt) debians=rt_$DEBIAN_ARCH ;;
*) debians= ;;
esac
[[ ! $debians ]] || file=/usr/src/linux-config-$UPSTREAM/config.${DEBIAN_ARCH}_$debians.xz
if [[ $debians && ($ROOT || $LINUX = mainline) ]]; then
	"$HARNESS/build/deps.sh" unpack
	package=linux-config-$UPSTREAM
	suites=("$(host_suite)"{,-security})
	[[ $LINUX != mainline ]] || package+=/trixie-backports suites=(trixie{,-backports})
	EXTRACT_ARCH=$DEBIAN_ARCH step debian-config "Fetching Debian's configuration" \
		extract "$BUILD/debian-config" "$package" "${suites[@]}"
	file=$BUILD/debian-config$file
elif [[ $debians ]]; then
	"$HARNESS/build/deps.sh" debian-config
fi
[[ -f $file && -r $file ]] || die "CONFIG: cannot read the file $file"
# Kconfig would pass over a line that has a byte order mark or an indent.
text=$(gzip -dcf <"$file" | xz -dcf | tr -d '\0' |
	sed -E -e '1s/^\xef\xbb\xbf//' -e 's/^\s+|\s+$//g') || die "CONFIG: cannot unpack $file"
grep -q '^CONFIG_.*=' <<<"$text" || die "CONFIG: $file is not a kernel configuration"
known='^(CONFIG_\w+=|# CONFIG_\w+ is not set$|#(?!.*CONFIG_.*not.*set$)|$)'
odd=$(LC_ALL=C grep -anvP -m1 "$known" <<<"$text") &&
	die "CONFIG: $file has a line that is no option: $odd"
case $ARCH in
x86) title=x86-64 other=ARM64 ;;
arm64) title=arm64 other=X86_64 ;;
esac
! grep -qE "^(CONFIG_($other|PPC|RISCV|S390|X86_32)=y|# CONFIG_64BIT is not set)\$" <<<"$text" ||
	die "CONFIG: $file is not for $title"

"$HARNESS/build/deps.sh" kernel full-kernel
"$HARNESS/build/cross.sh"
mkdir -p "${config%/*}"
printf '%s\n' "$text" >"$config"
edit() { "$BASE/scripts/config" --file "$config" "$@"; }

# The user's word stands on any of the parts.
for option in UNWIND_USER_SFRAME UNWIND_USER_{EH_FRAME,IMMEDIATE} USER_UNWIND_TRACE; do
	[[ $(edit --state "$option") != undef ]] || edit --enable "$option"
done
edit --enable UNWIND_USER --disable LOCALVERSION_AUTO
# A distribution's configuration names key files that only its builders have.
for option in MODULE_SIG_KEY SYSTEM_TRUSTED_KEYS SYSTEM_REVOCATION_KEYS; do
	key=$(edit --state $option)
	if [[ $key != undef && $key && $key != certs/signing_key.pem && $key != pkcs11:* &&
		($key != /* || ! -e $key) ]]; then
		say "CONFIG_$option names $key, which is not here: using the kernel's default"
		edit --undefine $option
	fi
done
step "config-$flavour" "Configuring the $flavour kernel" kmake "$flavour" olddefconfig
grep -qx CONFIG_UNWIND_USER=y "$config" || die "CONFIG: $file does not allow CONFIG_UNWIND_USER"
