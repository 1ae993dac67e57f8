#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Apply the mails to a pristine tree one by one, and compile at each. At the stops that
# patches/series marks, or at those that match ONLY, boot and run the tests that are there by then.
# The selftests come late to arm64, so that boots only the last stop.
. "$(dirname "$0")/../lib/common.sh"
. "$HARNESS/lib/touched.sh"

"$HARNESS/commands/series.sh"
# shellcheck disable=SC2046
"$HARNESS/build/configure.sh" default $(fragments_of default)
"$HARNESS/build/binutils.sh"
mapfile -t names < <(patch_names)
config=$BUILD/obj/default/.config
tested=$TREE

# From here on, every script works in build/check.
export UNWIND_BUILD=$BUILD/check
rm -rf "$UNWIND_BUILD"
mkdir "$UNWIND_BUILD"
cp -r "$BUILD/series" "$UNWIND_BUILD"
mapfile -t mails < <(mails_in "$UNWIND_BUILD/series")
SOURCES=$UNWIND_BUILD
TREE=$SOURCES/linux
. "$HARNESS/lib/arch.sh"
mkdir -p "$BUILD"/{log,obj/default}

tree_git() { series_git -C "$TREE" "$@"; }

# git replaces a file and never writes into one, so links to the base will do.
pristine() {
	cp -al "$BASE" "$TREE" && tree_git init -q &&
		series_git ls-tree -r --name-only base | tree_git add -f --pathspec-from-file=- &&
		tree_git commit -qm base && tree_git tag base
}

# All that the series has touched so far, because a header reaches more than its own patch.
apply_and_compile() {
	tree_git am "$1" && cp "$config" "$BUILD/obj/default/.config" &&
		kmake default olddefconfig &&
		compile default "$(tree_git diff --name-only base | objects_of)"
}

compile_tools() {
	local files

	files=$(tree_git diff --name-only HEAD^)
	! grep -qE '^tools/(perf|lib|include)/' <<<"$files" || "$HARNESS/build/perf.sh"
	if grep -qE "^($SELFTESTS|tools/testing/selftests/perf_events)/" <<<"$files"; then
		"$HARNESS/build/selftests.sh"
	fi
	if grep -qE "^$SELFTESTS/host/" <<<"$files"; then
		"$HARNESS/build/host.sh"
	fi
}

boot_and_test() {
	local log=$BUILD/log/tests-$1.log command='all.sh selftests'

	[[ $LINUX = mainline ]] || command+=' perf-test'
	[[ -d $TREE/$SELFTESTS ]] || command='selftests.sh deferred_callchain'
	[[ ! -e $TREE/kernel/trace/trace_unwind.c ]] || command+=' ftrace'
	step "kernel-$1" "Building the kernel of the $1 stop" kmake default "$IMAGE" modules
	! grep 'unwind.*warning: \|warning: .*unwind_' "$BUILD/log/kernel-$1.log" ||
		die "the build of the $1 stop warns about the unwinder"
	KERNEL=default NAME=$1 TIMEOUT=${TIMEOUT:-3000} \
		step "tests-$1" "Testing the $1 stop" "$HARNESS/commands/run.sh" \
		"harness/guest/$command"
	! grep -aE '^not ok|^ok.*# SKIP' "$log" || die "the $1 stop fails its tests: see $log"
	echo "ok - the $1 stop boots, and passes $(grep -ac '^ok' "$log") tests"
}

step pristine "Copying Linux $(version_of "$BASE")" pristine
for n in "${!names[@]}"; do
	name=${names[n]}
	step "patch-$name" "Patch $((n + 1)) of ${#names[@]}: $name" apply_and_compile "${mails[n]}"
	compile_tools
	echo "ok - $name applies and compiles: $(tail -n 1 "$BUILD/log/patch-$name.log")"
	stop=$(sed -n "s/^$name\s*# stop: //p" "$TOP/${OWN}patches/series")
	[[ $ARCH = x86 || $stop = last ]] || continue
	[[ ! $stop || ! $stop =~ ${ONLY:-.} ]] || boot_and_test "$stop"
done

diff -rq --no-dereference -x .git "$TREE" "$tested" || die "git am gives another tree than make tree"
cmp "$BUILD/obj/default/.config" "$config"
echo "ok - on Linux $(version_of "$BASE"), the result is the tree that is tested"
