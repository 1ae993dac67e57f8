#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the guest: KUnit's results, and all the selftests that this kernel can run.
. "$(dirname "$0")/setup.sh" || exit
cd "$BUILD/selftests" || exit
status=0

sed -n 's/^ \+\(\(not \)\?ok [0-9]*\) /\1 kunit./p' /sys/kernel/debug/kunit/unwind_user/results |
	grep . || status=1

shopt -s nullglob
for test in *_test *_test_* soak; do
	[[ $test != failslab_test || -d /sys/kernel/debug/failslab ]] || continue
	[[ $test != cgroup_test ]] || grep -q ^perf_event /proc/cgroups || continue
	[[ $test != numa_test || -e /proc/sys/kernel/numa_balancing ]] || continue
	# The checkers are slow, and these differ only in what the parsers are given.
	[[ ! -e /sys/kernel/debug/kmemleak ||
		! $test =~ _(gold|mold|nopie|stripped|sframe1|static32)$ ]] || continue
	"./$test" 2>&1 | sed -uE "s/^((not )?ok [0-9]+) (# SKIP )?/\1 \3$test: /"
	((!PIPESTATUS[0])) || status=1
done
exit $status
