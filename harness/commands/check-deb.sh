#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Install the packages of build/deb into a fresh Debian root, boot it, and use them there.
. "$(dirname "$0")/../lib/common.sh"
. "$HARNESS/lib/debian.sh"
. "$HARNESS/lib/qemu.sh"

debs=("$BUILD"/deb/linux-{image,headers,perf}*-unwind_*.deb)
for deb in "${debs[@]}"; do
	[[ -f $deb ]] || die "$deb is missing; run 'make deb' first, with CONFIG_MODULES=y"
done
((!EUID)) || die "making a Debian root takes root: run 'sudo make check-deb'"
"$HARNESS/build/deps.sh" unpack test

work=$(mktemp -d /var/tmp/unwind-deb.XXXXXX)
trap 'rm -rf --one-file-system "$work"' EXIT
chmod 755 "$work"
root=$work/root
mkdir "$work/debs"
cp "${debs[@]}" "$work/debs"

# Ours come last, as on a real machine. Debian's perf is there too, to show that they do not clash.
# The disk's driver is named, because a small configuration may not be enough for udev.
make_root() {
	local suite

	suite=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
	# shellcheck disable=SC2016
	mmdebstrap --variant=apt --aptopt="$(apt_network_settings)" \
		--include=initramfs-tools,kmod,busybox,python3,gcc,make,libelf1,linux-perf \
		--customize-hook='echo virtio_blk >>"$1/etc/initramfs-tools/modules"' \
		--customize-hook="copy-in $work/debs /root" \
		--customize-hook='chroot "$1" sh -c "apt-get install -y /root/debs/*.deb"' \
		"$suite" "$root" "$(source_line "$suite")" "$(source_line "$suite-security")" &&
		mkdir "$root/root/sample" && cp "$TOP"/samples/unwind/* "$root/root/sample" &&
		cp "$HARNESS"/{lib/tap.sh,lib/judge.sh,guest/installed.sh} "$root/root" &&
		install -D "$BUILD/judge/judge" "$root/root/judge/judge" &&
		mke2fs -q -t ext2 -d "$root" "$work/disk" 4G
}
"$HARNESS/build/judge.sh"
step deb-root "Installing the packages into a fresh Debian root" make_root

say "== Booting it"
prepare_qemu deb "$(echo "$root"/boot/vmlinuz-*-unwind)"
status=0
"${limit[@]}" "${qemu[@]}" -initrd "$root"/boot/initrd.img-*-unwind \
	-append "$cmdline root=/dev/vda rw init=/root/installed.sh" \
	-drive "file=$work/disk,format=raw,if=virtio" </dev/null 2>"$qemu_log" || status=$?
grep -aE '^(not ok|ok|#) ' "$console" || true
verdict "$status" "$(sed -n 's/^failures: \([0-9]*\).*/\1/p' "$console")"
