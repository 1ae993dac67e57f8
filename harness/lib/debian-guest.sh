# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Booting a disk with an installed Debian, and running a job there as a service of systemd.
. "$HARNESS/lib/qemu.sh"

DISKS=$BUILD/check-deb
# Where the root partition starts, in bytes.
ROOT_OFFSET=1048576

# on_disk DISK REQUEST: a request to debugfs.
on_disk() { debugfs -R "$2" "$1?offset=$ROOT_OFFSET" 2>/dev/null; }

# release_on DISK ours|debians: print the release of that kernel.
release_on() {
	local suffix=-unwind

	[[ $2 = ours ]] || suffix=-$DEBIAN_ARCH
	on_disk "$1" 'ls -p /boot' | grep -m1 -oP "/vmlinuz-\K[^/]*$suffix(?=/)"
}

# The guest cannot share the host's files, because Debian's cloud kernels have no 9p. So they are on
# a second disk. The guest starts in its directory "repository", which is laid out like this one.
make_job_disk() {
	local files=$1/files repository=$1/files/repository

	mkdir -p "$repository/build" &&
		(cd "$TOP" && cp -r --parents README.md docs/install.md harness samples \
			kernel/unwind/tests "$repository") &&
		cp -al "$BUILD"/{deb,judge,selftests,kselftests} "$repository/build" &&
		rm -rf "$repository"/build/{deb/*-dbg_*,selftests/obj} &&
		cp "$HARNESS/installed/job" "$files" && printf '%s\n' "$2" >"$files/command" &&
		mke2fs -q -t ext4 -O ^has_journal -L job -d "$files" "$1/job.img" 2G >/dev/null
}

# boot_debian NAME DISK grub|ours|debians COMMAND [QEMU'S-ARGUMENT...]
#
# GRUB chooses the kernel, or else QEMU loads that one and its initramfs from the disk, and adds BOOT
# to its command line. The disk is left as it was unless KEEP is set.
boot_debian() (
	name=$1 disk=$2 kernel=$3 status=0
	work=$(mktemp -d "$DISKS/boot.XXXXXX")
	trap 'rm -rf "$work"' EXIT

	release=$(release_on "$disk" "${kernel/grub/debians}")
	on_disk "$disk" "dump /boot/vmlinuz-$release $work/vmlinuz"
	on_disk "$disk" "dump /boot/initrd.img-$release $work/initrd"
	make_job_disk "$work" "$4"
	TIMEOUT=${TIMEOUT:-6000} prepare_qemu "$name" "$work/vmlinuz"
	[[ $kernel = grub ]] || qemu+=(-kernel "$work/vmlinuz" -initrd "$work/initrd"
		-append "$cmdline root=LABEL=root ro systemd.show_status=error")
	[[ ${KEEP:-} ]] || qemu+=(-snapshot)

	TMPDIR=$work "${limit[@]}" "${qemu[@]}" -m 4G \
		-drive "file=$disk,format=raw,if=virtio,cache=unsafe" \
		-drive "file=$work/job.img,format=raw,if=virtio,readonly=on" \
		-device virtio-serial-pci -chardev file,id=out,path=/dev/stdout \
		-device virtserialport,chardev=out,name=stdout "${@:5}" </dev/null 2>"$qemu_log" |
		cat || status=$?
	verdict "$status" "$(sed -n 's/.*the job ended with status \([0-9]*\).*/\1/p' "$console")"
)
