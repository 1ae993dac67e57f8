#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In an installed Debian: run the base's own selftests, and print one line for each result. A tracer
# of user stacks runs meanwhile, because most of the series is idle without one.
cp -r "$BUILD/kselftests" "$TMPDIR" && cd "$TMPDIR/kselftests" || exit
perf record -q -N -B -a -g -F 49 -o /dev/null &

# results PREFIX: the tests in the TAP on standard input, at any depth.
results() {
	sed -nE -e 's/^[# ]*((not )?ok) [0-9]+ (# (SKIP|XFAIL))?/\1 \4 /' -e T \
		-e 's/0x[0-9a-f]+|[0-9]{5,}|Extra pages.*|[0-9]+MB/N/g' -e "s/^/result $1: /p"
}

for collection in exec perf_events; do
	./run_kselftest.sh -o 600 -c $collection 2>&1 | results $collection
done
(cd ftrace && ./ftracetest -K test.d/*/*uprobe*.tc 2>&1) | results uprobes
# The categories for huge pages, KSM, protection keys and test modules are left out.
cd mm && for category in mmap mlock mremap madv_populate memfd_secret process_mrelease soft_dirty \
	pagemap cow migration mkdirty mdwe userfaultfd; do
	start=$SECONDS
	timeout 600 ./run_vmtests.sh -t $category 2>&1 | results mm
	echo "# $category took $((SECONDS - start))s"
done
kill $!
