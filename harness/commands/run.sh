#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# run.sh [COMMAND]: run a shell command as root in the guest; without one, a shell.
#
#   KERNEL   which kernel of build/obj to boot
#   TIMEOUT  seconds until the guest is killed
#   NAME     names the console log, and the directory under build/out that is $OUT in the guest
#   ACCEL    kvm; tcg; mttcg, in parallel; or icount, where a nanosecond is an instruction
#   BOOT     more for the kernel's command line, such as preempt=none
. "$(dirname "$0")/../lib/common.sh"
. "$HARNESS/lib/kcsan.sh"
. "$HARNESS/lib/qemu.sh"

name=${NAME:-run}
out=$BUILD/out/$name
image=$BUILD/obj/${KERNEL:-default}/arch/$ARCH/boot/$IMAGE
[[ -f $image ]] || die "$image is not built"
prepare_qemu "$name" "$image"

root=$(mktemp -d "$BUILD/initramfs.XXXXXX")
trap 'rm -rf "$root"' EXIT
mkdir -p "$out"
rm -f "$out/.status"
cp "$HARNESS/guest/init" "$(PATH=$ROOT/usr/bin:$PATH command -v busybox)" "$root"
share host "$ROOT/" readonly=on,multidevs=remap
share out "$out"
# Another architecture's root lacks this repository and its builds. They appear at the same paths.
: >"$root/mounts"
shares=0
for directory in ${ROOT:+"$TOP" "$OUTPUT"}; do
	mkdir -p "$ROOT$directory"
	printf '%s\n' "$directory" >>"$root/mounts"
	share "more$((++shares))" "$directory" readonly=on,multidevs=remap
done
{
	printf 'export %s=%q\n' PATH "$BUILD/bin:/usr/sbin:/usr/bin:/sbin:/bin" \
		HOME /run/home TMPDIR /run/tmp OUT /run/out TERM "${TERM:-dumb}" \
		BUILD "$BUILD" LINUX "$LINUX" TREE "$TREE" KBUILD_OUTPUT "$BUILD/obj/${KERNEL:-default}" \
		PERF_EXEC_PATH "$TREE/tools/perf"
	printf 'cd %q || exit\n' "$TOP"
	if (($#)); then
		printf 'exec bash -c -- %q\n' "$1"
	else
		echo 'exec bash -i'
	fi
} >"$root/job"

if (($#)); then
	# Pipes, so that QEMU does not reopen a file that the caller writes to.
	exec 3> >(cat)
	copiers=($!)
	exec 4> >(cat >&2)
	copiers+=($!)
	exec </dev/null
	ports=(-chardev 'file,id=o,path=/dev/fd/3' -device 'virtserialport,chardev=o,name=stdout'
		-chardev 'file,id=e,path=/dev/fd/4' -device 'virtserialport,chardev=e,name=stderr')
else
	limit=()
	copiers=()
	touch "$root/interactive"
	ports=(-chardev 'stdio,id=tty,signal=off' -device 'virtconsole,chardev=tty')
fi
(cd "$root" && shopt -s nullglob && printf '%s\n' init busybox job mounts interactiv[e] |
	cpio -o -H newc --quiet >initramfs)

status=0
"${limit[@]}" "${qemu[@]}" -kernel "$image" -initrd "$root/initramfs" -append "$cmdline" \
	-device "virtio-serial-$bus" "${ports[@]}" 2>"$qemu_log" || status=$?
exec 3>&- 4>&-
((!${#copiers[@]})) || wait "${copiers[@]}"

[[ ${KERNEL:-} != *kcsan* ]] || set_base_races_aside "$BUILD/obj/$KERNEL" "$console"
verdict "$status" "$(cat "$out/.status" 2>/dev/null)"
