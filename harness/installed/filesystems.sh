#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In an installed Debian: programs on each file system, while their files are replaced and rewritten,
# and under the limits of a cgroup.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/../lib/record.sh"

dir=$TMPDIR/mounted
fresh=$PWD/harness/runtimes/fresh.sh

# Judge the program "sampled", which the array command runs.
#
# With "misses", immediate walks may miss a table, and then follow frame pointers. Renaming over a
# file drops its table, because that changes its ctime. A throttled read can outlast the deadline.
judged() {
	local report=$OUT/report right=('100 * whole >= 99 * stacks' 'false == 0') immediate status=0

	immediate=("${right[@]}")
	[[ ! ${misses:-} ]] || immediate=('100 * whole >= 95 * stacks' 'beyond_stock == 0')
	only=sampled measure "$report" given warm 127 2500 immediate deferred || return
	expect immediate "$report" 'stacks >= 500' "${immediate[@]}" || status=1
	expect deferred "$report" 'stacks >= 500' "${right[@]}" && return $status
}

# from_mounts MOUNT'S-ARGUMENT...: the judge finds the same files below the mount point.
from_mounts() { command=(unshare -m "$fresh" "$dir" "$@") && judged; }

# The selftests know the answer for each version of a file.
selftest_on() {
	local status=0

	mount "${@:2}" "$dir" || return
	TMPDIR=$dir "$BUILD/selftests/$1" >"$OUT/tap" 2>&1 && ! grep SKIP "$OUT/tap" || status=1
	sed 's/^# *//' "$OUT/tap"
	umount "$dir" && return $status
}

check_writable() {
	check "$1: first runs" from_mounts "${@:2}"
	REPLACE=yes misses=yes check "$1: files that are replaced and rewritten" from_mounts "${@:2}"
	check "$1: no table of another version is used" selftest_on versions_test_disk "${@:2}"
}

# format TYPE: print a new loop device.
format() {
	truncate -s 400M "$TMPDIR/$1.img" && "mkfs.$1" -q "$TMPDIR/$1.img" >/dev/null &&
		mount "$TMPDIR/$1.img" /mnt/new && cp "$dir"/* /mnt/new && umount /mnt/new &&
		losetup --show -f "$TMPDIR/$1.img"
}

# limited FILE LIMIT STATISTICS PATTERN: those show that the limit has had an effect.
limited() {
	local cgroup=/sys/fs/cgroup/$1-limit

	echo +cpu +io >/sys/fs/cgroup/cgroup.subtree_control && mkdir "$cgroup" &&
		echo "$2" >"$cgroup/$1" || return
	command=(sh -c "echo 0 >$cgroup/cgroup.procs && exec \"\$@\"" sh
		unshare -m "$fresh" "$dir" "$ext4")
	judged && grep -E "$4" "$cgroup/$3"
}

# The client keeps its pages and its table of the old contents until it opens the file again.
overwritten_on_server() {
	local program status=0

	# A rename over a running program takes two steps on NFS, and fresh.sh is killed at any moment.
	install /usr/bin/perl /srv/nfs/sampled && mount localhost:/srv/nfs "$dir" || return
	for program in perl bash perl; do
		cat /usr/bin/$program >/srv/nfs/sampled && busy $program && command[0]=$dir/sampled &&
			judged || status=1
	done
	umount "$dir" && return $status
}

mkdir -p "$dir" /mnt/new /srv/nfs && cp /usr/bin/perl "$dir/sampled" &&
	cp /usr/lib/*-linux-gnu/lib{c,m}.so.6 "$dir" && cp "$dir"/* /srv/nfs || exit

ext4=$(format ext4)
check_writable ext4 "$ext4"
check_writable XFS "$(format xfs)"
check_writable btrfs -o compress=zstd "$(format btrfs)"
mksquashfs "$dir" "$TMPDIR/squashfs.img" -quiet -no-progress -comp zstd -Xcompression-level 1
check "squashfs: first runs" from_mounts -r "$TMPDIR/squashfs.img"
mkfs.erofs --quiet -zlz4 "$TMPDIR/erofs.img" "$dir"
check "erofs: first runs" from_mounts -r "$TMPDIR/erofs.img"

echo '/srv/nfs localhost(rw,no_root_squash,no_subtree_check)' >/etc/exports
systemctl start nfs-server
check_writable NFS localhost:/srv/nfs
check "NFS: a program that is overwritten on the server" overwritten_on_server

check "a cgroup with cpu.max" limited cpu.max '25000 100000' cpu.stat '^nr_throttled [1-9]'
misses=yes check "a cgroup with io.max" \
	limited io.max "$(lsblk -rno MAJ:MIN "$ext4") rbps=2000000" io.pressure '^some.*total=[0-9]{7}'
