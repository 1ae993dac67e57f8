#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Make build/check-deb/installed.img: a fresh Debian that has installed the packages of build/deb.
. "$(dirname "$0")/../lib/common.sh"
. "$HARNESS/lib/debian.sh"
. "$HARNESS/lib/debian-guest.sh"

debs=("$BUILD"/deb/linux-{image,headers,perf}*-unwind_*.deb)
for deb in "${debs[@]}"; do
	[[ -f $deb ]] || die "$deb is missing; run 'make deb CONFIG=cloud' first"
done
release=$(dpkg-deb -f "${debs[-1]}" Built-For)
needs=$(for deb in "${debs[@]}"; do dpkg-deb -f "$deb" Depends; done | grep . | paste -sd,)

packages=(
	# What Debian's cloud images have.
	systemd-sysv udev dbus dbus-user-session libpam-systemd sudo apparmor procps kmod iproute2
	e2fsprogs grub-pc initramfs-tools busybox zstd linux-image-cloud-amd64 python3
	# The tools, and what they are to profile.
	linux-perf bpftrace bpfcc-tools trace-cmd nginx wrk postgresql podman crun uidmap perl sqlite3
	xz-utils xfsprogs btrfs-progs squashfs-tools erofs-utils nfs-kernel-server
	# For the judge, the modules and the selftests.
	libc6-dbg gcc libc6-dev make binutils libc6-i386 lib32gcc-s1 libnuma1 psmisc
)
# Debian 13 has its sysctls in a package of their own.
[[ $release = bookworm ]] || packages+=(linux-sysctl-defaults)

hook="$HARNESS/installed/customize.sh \"\$1\" '$needs' '$(x86_arguments)'"

# The guest has no network, so what our packages need is in apt's cache.
make_root() {
	mmdebstrap --variant=apt --aptopt="$(apt_network_settings)" --include="${packages[*]}" \
		--skip=cleanup/apt --customize-hook="$hook" \
		"$release" "$1" "$(source_line "$release")" "$(source_line "$release-security")"
}

make_disk() (
	((!EUID)) || die "making a Debian root takes root: run 'sudo make check-deb'"
	work=$(mktemp -d /var/tmp/unwind-deb.XXXXXX)
	trap 'rm -rf --one-file-system "$work"' EXIT
	chmod 755 "$work" && make_root "$work/root" && rm -f "$DISKS/new.img" &&
		truncate -s 12G "$DISKS/new.img" &&
		echo "$((ROOT_OFFSET / 512)),,L,*" | sfdisk -q "$DISKS/new.img" &&
		mke2fs -q -t ext4 -L root -E offset=$ROOT_OFFSET -d "$work/root" "$DISKS/new.img" 11G &&
		mv "$DISKS/new.img" "$DISKS/fresh.img"
)

install_packages() {
	cp --sparse=always "$DISKS/fresh.img" "$DISKS/new.img" &&
		KEEP=yes boot_debian deb-install "$DISKS/new.img" debians harness/installed/install.sh &&
		mv "$DISKS/new.img" "$DISKS/installed.img"
}

# make_once DISK INPUTS TITLE FUNCTION: unless that disk has been made from the same inputs.
make_once() {
	[[ ! -e $DISKS/$1.img || $(cat "$DISKS/$1.inputs") != "$2" ]] || return 0
	rm -f "$DISKS/$1.img"
	echo "$2" >"$DISKS/$1.inputs"
	step "deb-$1" "$3" "$4"
}

"$HARNESS/build/deps.sh" unpack disk
for part in judge selftests kselftests; do
	"$HARNESS/build/$part.sh"
done
mkdir -p "$DISKS"
inputs="$release ${packages[*]} $needs $(x86_arguments) $(cksum <"$HARNESS/installed/customize.sh")"
make_once fresh "$inputs" "Making a disk with a fresh Debian $release" make_disk
inputs+=$(cksum "$HARNESS/installed/install.sh" "${debs[@]}")
make_once installed "$inputs" "Booting it, and installing the packages" install_packages
