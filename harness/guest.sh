#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# guest.sh [COMMAND]: run a shell command as root in the guest; without one, a shell.
#
#   KERNEL   which kernel of build/obj to boot
#   TIMEOUT  seconds until the guest is killed
#   NAME     names the console log, and the directory under build/out that is $OUT in the guest
#   ACCEL    kvm; tcg; mttcg, in parallel; or icount, where a nanosecond is an instruction
#   BOOT     more for the kernel's command line, such as preempt=none
. "$(dirname "$0")/lib.sh"

name=${NAME:-run}
timeout=${TIMEOUT:-600}
[[ $timeout =~ ^[1-9][0-9]{0,6}$ ]] || die "TIMEOUT=$timeout is not a number of seconds"
console=$BUILD/log/console-$name.log
out=$BUILD/out/$name
image=$BUILD/obj/${KERNEL:-default}/arch/x86/boot/bzImage
[[ -f $image ]] || die "$image is not built"
"$HARNESS/deps.sh" guest

# /dev/kvm may be there and yet run no kernel. So boot one, once for each boot of the host.
best_accel() {
	local verdict

	verdict=$BUILD/accel-$(</proc/sys/kernel/random/boot_id)
	if [[ ! -s $verdict ]]; then
		[[ -w /dev/kvm ]] && timeout 10 qemu-system-x86_64 -accel kvm -cpu host -smp 2 \
			-nodefaults -display none -no-reboot -serial stdio -kernel "$image" \
			-append 'console=ttyS0 panic=-1' </dev/null 2>&1 |
			grep -aE 'Unable to mount root|No working init' >/dev/null &&
			echo kvm >"$verdict" || echo tcg >"$verdict"
	fi
	cat "$verdict"
}

accel=${ACCEL:-$(best_accel)}
cpu=qemu64,+smap,+smep,+svm,+npt,+ssse3,+sse4.1,+sse4.2,+popcnt,+rdtscp
case $accel in
kvm) machine=(-accel kvm -cpu host -smp 2) ;;
# One thread: patching kernel text can crash QEMU's parallel emulation, on any kernel.
tcg) machine=(-accel 'tcg,thread=single' -cpu "$cpu" -smp 2) ;;
mttcg) machine=(-accel 'tcg,thread=multi' -cpu "$cpu" -smp 2) ;;
icount) machine=(-accel 'tcg,thread=single' -icount 'shift=0,sleep=off' -cpu "$cpu" -smp 1) ;;
*) die "ACCEL=$accel is none of: kvm tcg mttcg icount" ;;
esac

root=$(mktemp -d "$BUILD/initramfs.XXXXXX")
trap 'rm -rf "$root"' EXIT
mkdir -p "$out"
rm -f "$out/.status" "$console"
cp "$HARNESS/guest/init" "$(command -v busybox)" "$root"
{
	printf 'export %s=%q\n' PATH "$BUILD/bin:/usr/sbin:/usr/bin:/sbin:/bin" \
		HOME /run/home TMPDIR /run/tmp OUT /run/out TERM "${TERM:-dumb}" \
		BUILD "$BUILD" KBUILD_OUTPUT "$BUILD/obj/${KERNEL:-default}" \
		PERF_EXEC_PATH "$TREE/tools/perf"
	printf 'cd %q || exit\n' "$TOP"
	if (($#)); then
		printf 'exec bash -c -- %q\n' "$1"
	else
		echo 'exec bash -i'
	fi
} >"$root/job"

if (($#)); then
	limit=(timeout --foreground -k 5 "$timeout")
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
(cd "$root" && shopt -s nullglob && printf '%s\n' init busybox job interactiv[e] |
	cpio -o -H newc --quiet >initramfs)

status=0
"${limit[@]}" qemu-system-x86_64 -M q35 "${machine[@]}" -m 2G -nodefaults -display none -no-reboot \
	-nic none -kernel "$image" -initrd "$root/initramfs" -serial "file:$console" \
	-append "console=ttyS0 panic=-1 oops=panic tsc=reliable no_timer_check ${BOOT:-}" \
	-virtfs local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap \
	-virtfs "local,path=$out,mount_tag=out,security_model=none" \
	-device virtio-serial-pci "${ports[@]}" 2>"$BUILD/log/qemu-$name.log" || status=$?
exec 3>&- 4>&-
((!${#copiers[@]})) || wait "${copiers[@]}"

fail() { die "$1; the console log is $console"; }
show() { grep -a -m1 -A25 -E "$1" "$console" >&2; }

warning='WARNING:|BUG:|Oops|UBSAN:|INFO: |rcu.*stall|unreferenced object|cut here'
if grep -aqs 'Kernel panic' "$console"; then
	show "$warning|Kernel panic"
	fail "the kernel panicked"
elif ((status == 124 || status == 137)); then
	fail "the guest timed out after $timeout seconds"
elif ((status)); then
	die "QEMU failed: $(<"$BUILD/log/qemu-$name.log")"
elif grep -aE "$warning" "$console" | grep -av 'NMI handler.*took too long' >/dev/null; then
	show "$warning"
	fail "the kernel warned"
elif [[ ! -s $out/.status ]]; then
	fail "the guest stopped before the command ended"
elif [[ $(<"$out/.status") != 0 ]]; then
	fail "the command failed with status $(<"$out/.status")"
fi
