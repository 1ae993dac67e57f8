#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Install the packages of build/deb into a fresh Debian root, boot it, and use them there.
. "$(dirname "$0")/lib.sh"
. "$HARNESS/debian.sh"
. "$HARNESS/qemu.sh"

debs=("$BUILD"/deb/linux-{image,headers,perf}*-unwind_*.deb)
for deb in "${debs[@]}"; do
	[[ -f $deb ]] || die "$deb is missing; run 'make deb' first, with CONFIG_MODULES=y"
done
((!EUID)) || die "making a Debian root takes root: run 'sudo make check-deb'"
"$HARNESS/deps.sh" peer test

work=$(mktemp -d /var/tmp/unwind-deb.XXXXXX)
trap 'rm -rf --one-file-system "$work"' EXIT
chmod 755 "$work"
root=$work/root
cp "${debs[@]}" "$work"

# Debian's own perf is there too, to show that the two do not clash.
make_root() {
	local suite

	suite=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
	mmdebstrap --variant=apt --aptopt="$(apt_network_settings)" \
		--include=initramfs-tools,kmod,busybox,python3,gcc,make,libelf1,libssl-dev,linux-perf \
		--include="$(printf '%s,' "$work"/*.deb)" "$suite" "$root" \
		"$(source_line "$suite")" "$(source_line "$suite-security")" &&
		mkdir "$root/root/sample" && cp "$TOP"/samples/unwind/* "$root/root/sample" &&
		cp "$HARNESS"/{tap.sh,guest/installed.sh} "$root/root" &&
		mke2fs -q -t ext2 -d "$root" "$work/disk" 4G
}
step deb-root "Installing the packages into a fresh Debian root" make_root

say "== Booting it"
prepare_qemu deb "$(echo "$root"/boot/vmlinuz-*-unwind)"
status=0
"${limit[@]}" "${qemu[@]}" -initrd "$root"/boot/initrd.img-*-unwind \
	-append "$cmdline root=/dev/vda rw init=/root/installed.sh" \
	-drive "file=$work/disk,format=raw,if=virtio" </dev/null 2>"$qemu_log" || status=$?
grep -aE '^(not ok|ok|#) ' "$console" || true
verdict "$status" "$(sed -n 's/^failures: \([0-9]*\).*/\1/p' "$console")"
