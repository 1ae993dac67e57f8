#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A kernel without the feature, and a perf without it.
. "$(dirname "$0")/../lib/common.sh"
. "$HARNESS/lib/tap.sh"

# shellcheck disable=SC2016
without_the_feature() {
	KERNEL=off NAME=off "$HARNESS/commands/run.sh" '
		set -ex
		cd "$TMPDIR"
		perf record -e cpu-clock --call-graph fp,defer perf test -w noploop 2>said
		test "$(grep -v "perf record:" said)" = \
			"This kernel cannot defer call chains: using plain fp."
		perf script | grep cmd_test >/dev/null
		test "$(perf evlist -v | grep -c defer)" = 0'
}
check "a kernel without the feature gets plain fp, and one line" without_the_feature

# The stubs are inline, so the compiler knows what they return.
stubs() {
	local dir=$BUILD/obj/stubs

	rm -rf "$dir" && mkdir "$dir" && echo 'obj-y := stubs.o' >"$dir/Kbuild" || return
	cat >"$dir/stubs.c" <<-EOT
		#include <linux/build_bug.h>
		#include <linux/unwind_deferred.h>

		static void __used tracer(struct unwind_work *work, struct unwind_stacktrace *trace)
		{
			u64 cookie = 1;

			BUILD_BUG_ON(unwind_deferred_init(work, NULL) != -ENOSYS);
			BUILD_BUG_ON(unwind_deferred_can_sample(NULL));
			BUILD_BUG_ON(unwind_deferred_request(work, &cookie) != -ENOSYS || cookie);
			BUILD_BUG_ON(unwind_user_faultable(trace) != -ENOSYS);
			BUILD_BUG_ON(unwind_user(trace, 1) != -ENOSYS);
			unwind_deferred_limit(work, 1);
			unwind_deferred_cancel(work);
		}
	EOT
	kmake off M="$dir" stubs.o && ! nm -u "$dir/stubs.o" | grep unwind
}
check "without the feature, a tracer compiles and gets ENOSYS" stubs

KERNEL=default NAME=perf-compat "$HARNESS/commands/run.sh" harness/guest/old-perf.sh
