# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# The virtual machine, and the verdict on what ran in it. It heeds TIMEOUT, ACCEL, BOOT and
# GUEST_CPU.

# Print the arguments of an x86 kernel. Its calibration of the TSC goes wrong if the host does not run
# QEMU for a moment, so it is told the rate. That is the host's, except with icount.
x86_arguments() {
	echo -n 'console=ttyS0 tsc=reliable no_timer_check'
	[[ ${ACCEL:-} = icount ]] ||
		awk '/^bogomips/ { printf " tsc_early_khz=%d", $3 * 500; exit }' /proc/cpuinfo
}

# Set the array machine, the emulated cpu, the kernel's arguments for both, and virtio's bus.
describe_machine() {
	case $ARCH in
	x86)
		machine=(qemu-system-x86_64 -M q35)
		# Without rdrand, the first program that wants random bytes spins for seconds.
		cpu=qemu64,+smap,+smep,+svm,+npt,+ssse3,+sse4.1,+sse4.2,+popcnt,+rdtscp,+rdrand
		cmdline=$(x86_arguments)
		bus=pci
		;;
	arm64)
		machine=(qemu-system-aarch64 -M 'virt,gic-version=3')
		# The architected algorithm of pointer authentication is slow to emulate.
		cpu=max,pauth-impdef=on,sve256=on,sme=off
		cmdline=console=ttyAMA0
		bus=device
		;;
	esac
	machine+=(-nodefaults -display none -no-reboot -nic none)
	cmdline+=' panic=-1'
}

# /dev/kvm may be there and yet run no kernel. So boot IMAGE, once for each boot of the host.
best_accel() {
	local verdict

	verdict=$BUILD/accel-$(</proc/sys/kernel/random/boot_id)
	if [[ ! -s $verdict ]]; then
		[[ -w /dev/kvm && ! $ROOT ]] && timeout 10 "${machine[@]}" -accel kvm -cpu host -smp 2 \
			-serial stdio -kernel "$1" -append "$cmdline" </dev/null 2>&1 |
			grep -aE 'Unable to mount root|No working init' >/dev/null &&
			echo kvm >"$verdict" || echo tcg >"$verdict"
	fi
	cat "$verdict"
}

# prepare_qemu NAME IMAGE: set the arrays limit and qemu, and cmdline, bus, console and qemu_log.
# IMAGE is any kernel with which to try KVM.
prepare_qemu() {
	local machine cpu accel

	describe_machine
	# GUEST_CPU names another model for the emulator. KVM always gives the guest the host's.
	cpu=${GUEST_CPU:-$cpu}
	timeout=${TIMEOUT:-600}
	[[ $timeout =~ ^[1-9][0-9]{0,6}$ ]] || die "TIMEOUT=$timeout is not a number of seconds"
	limit=(timeout --foreground -k 5 "$timeout")
	console=$BUILD/log/console-$1.log
	qemu_log=$BUILD/log/qemu-$1.log
	rm -f "$console"

	"$HARNESS/build/deps.sh" guest
	qemu=("${machine[@]}" -m 2G -serial "file:$console")
	accel=${ACCEL:-$(best_accel "$2")}
	cmdline+=" oops=panic ${BOOT:-}"
	[[ $ARCH != arm64 || $accel = kvm ]] || qemu+=(-M mte=on)
	case $accel in
	kvm) qemu+=(-accel kvm -cpu host -smp 2) ;;
	# One thread: patching kernel text can crash QEMU's parallel emulation, on any kernel.
	tcg) qemu+=(-accel 'tcg,thread=single' -cpu "$cpu" -smp 2) ;;
	mttcg) qemu+=(-accel 'tcg,thread=multi' -cpu "$cpu" -smp 2) ;;
	icount) qemu+=(-accel 'tcg,thread=single' -icount 'shift=0,sleep=off' -cpu "$cpu" -smp 1) ;;
	*) die "ACCEL=$accel is none of: kvm tcg mttcg icount" ;;
	esac
}

# share TAG DIRECTORY [OPTIONS]: offer the guest a directory over 9p.
share() {
	qemu+=(-fsdev "local,id=$1,path=$2,security_model=none${3:+,$3}"
		-device "virtio-9p-$bus,fsdev=$1,mount_tag=$1")
}

fail() { die "$1; the console log is $console"; }
show() { grep -a -m1 -A25 -E "$1" "$console" >&2; }

# verdict QEMU'S-STATUS COMMAND'S-STATUS: the second is empty if the command did not end.
verdict() {
	local warning='WARNING:|BUG:|Oops|UBSAN:|INFO: |rcu.*stall|unreferenced object|cut here'

	if grep -aqs 'Kernel panic' "$console"; then
		show "$warning|Kernel panic"
		fail "the kernel panicked"
	elif (($1 == 124 || $1 == 137)); then
		fail "the guest timed out after $timeout seconds"
	elif (($1)); then
		die "QEMU failed: $(<"$qemu_log")"
	elif grep -aE "$warning" "$console" | grep -av 'NMI handler.*took too long' >/dev/null; then
		show "$warning"
		fail "the kernel warned"
	elif [[ ! $2 ]]; then
		fail "the guest stopped before the command ended"
	elif [[ $2 != 0 ]]; then
		fail "the command failed with status $2"
	fi
}
