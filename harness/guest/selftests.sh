#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the guest: selftests.sh [-v] [REGEX]. Run the selftests that this kernel supports and whose
# names match, or with -v do not match. "kunit" stands for the results of KUnit.
. "$(dirname "$0")/setup.sh" || exit
enter_selftests
status=0

supported() {
	case $1 in
	*failslab_test) [[ -d /sys/kernel/debug/failslab ]] ;;
	cgroup_test | *_test_cgroup) grep -q ^perf_event /proc/cgroups ;;
	io_cgroup_test) grep -qw io /sys/fs/cgroup/cgroup.controllers ;;
	nohz_test)
		grep -qs '^[0-9]' /sys/devices/system/cpu/nohz_full &&
			grep -q gicv3_pseudo_nmi=1 /proc/cmdline
		;;
	numa_*) [[ -e /proc/sys/kernel/numa_balancing ]] ;;
	*_btf) [[ -e /sys/kernel/btf/vmlinux ]] ;;
	module_test) [[ $HOSTTYPE != aarch64 ]] || grep -q gicv3_pseudo_nmi=1 /proc/cmdline ;;
	# This makes 260,000 system calls, which takes the checkers too long.
	page_offset_test_slow) [[ ! -e /sys/kernel/debug/kmemleak ]] ;;
	kvm_test) [[ -e /dev/kvm ]] ;;
	# The checkers are slow, and these differ only in the input of the parsers.
	*_gold | *_mold* | *_retpoline* | *_nopie | *_stripped | *_sframe1 | *_static32)
		[[ ! -e /sys/kernel/debug/kmemleak ]]
		;;
	esac
}

run() {
	if [[ $1 = kunit ]]; then
		sed -n 's/^ \+\(\(not \)\?ok [0-9]*\) /\1 /p' \
			/sys/kernel/debug/kunit/unwind_user/results | grep .
	elif [[ $1 = neighbours_test_slow && -e /sys/kernel/debug/kmemleak ]]; then
		# Under the checkers, 5,000 files take much longer than the second that a walk has.
		"./$1" -T fifty_users_with_200_cold_files_each
	else
		"./$1"
	fi
}

shopt -s nullglob
tests=$(printf '%s\n' kunit *_test *_test_* soak* deferred_callchai[n] | grep -E "${@:-.}") ||
	{ echo "error: no selftest matches $*" >&2; exit 1; }
hold_tracepoints raw_syscalls
! grep -qw maxcpus=1 /proc/cmdline || start_second_cpu || exit
for test in $tests; do
	supported "$test" || continue
	start=$SECONDS
	run "$test" 2>&1 | sed -uE "s/^((not )?ok [0-9]+) (# SKIP )?/\1 \3$test: /"
	((!PIPESTATUS[0])) || status=1
	echo "# $test took $((SECONDS - start))s"
done
exit $status
