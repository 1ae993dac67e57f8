# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# What the commands in harness/suites/table are made of.
. "$HARNESS/lib/subjects.sh"
. "$HARNESS/lib/debian-guest.sh"

# The selftests of the first suite for each kernel. The suites named *-rest run the others.
# The parsers suite checks the other ways of linking on the host.
first_default='^(kunit|soak|deferred_callchain|.*_test|.*_test_(32|pie|static|sframe3|bti|pac))$'
# The checkers make a test ten times slower, so this leaves out the longest.
first_debug='^(kunit|.*_test_(pie|cgroup)|(.*cgroup|compiled|.*failslab|files|memory)_test|'
first_debug+='(blocked|generated|immediate|module|numa|perf|private|stacks|stop|versions)_test)$'
# Debian's kernels have no KUnit, and the soaks have a suite of their own.
on_debian='^.*_test(_(32|pie|static|sframe3|slow|btf|cgroup))?$'

# boot COMMAND: run a command in the guest, on the suite's kernel and with logs of its name.
boot() { KERNEL=$SUITE_KERNEL NAME=$SUITE TIMEOUT=3000 "$HARNESS/commands/run.sh" "$1"; }

# guest SCRIPT ARGUMENT...: boot, and run that script of harness/guest.
guest() { boot "$(printf '%q ' "harness/guest/$1.sh" "${@:2}")"; }

# installed COMMAND [QEMU'S-ARGUMENT...]: run it in the Debian that has our packages, on our kernel.
installed() { boot_debian "$SUITE" "$DISKS/installed.img" ours "$@"; }

# On arm64, this makes the PMU's overflows NMIs. That is slow to emulate.
with_nmis() { BOOT=irqchip.gicv3_pseudo_nmi=1 "$@"; }

# With SVE, perf's DWARF mode asks for a register that the kernel gives only to hardware events.
without_sve() { BOOT=arm64.nosve "$@"; }

# in_parallel: on CPUs that truly run at once, the soaks, and the selftests that race over the tables
# and their hooks in mm/ and fs/. None of those patches kernel text.
in_parallel() {
	ACCEL=${ACCEL:-mttcg} BOOT='maxcpus=1 zswap.enabled=1' guest selftests \
		'^(soak.*|versions_test.*|(blocked|compiled|pins|short_lived|unkept)_test)$'
}

# Libraries choose their assembly by the CPU's model and features, so this gives them a real one's.
on_skylake() { GUEST_CPU=Skylake-Client "$@"; }

# accuracy_of_all CASE...: these cases of accuracy.sh for each program that SUBJECTS matches.
accuracy_of_all() {
	local name cases=()

	pick "${programs[@]}"
	for name in "${names[@]}"; do
		cases+=("${@/#/$name:}")
	done
	guest accuracy "${cases[@]}"
}
