#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The linters, on all that is new, and on the lines that the patches add to other files.
. "$(dirname "$0")/../lib/common.sh"
. "$HARNESS/lib/lint.sh"
. "$HARNESS/lib/tap.sh"

"$HARNESS/commands/series.sh" 2>/dev/null
cd "$TREE"

# The sign-off is for whoever posts the series. MAINTAINERS has patterns for the new files,
# and the stubs must return ENOSYS as those of later kernels do.
ignored=FILE_PATH_CHANGES,ENOSYS
# The files are shared with 6.12, which has no kmalloc_obj() and writes to a struct ctl_table.
[[ $LINUX != mainline ]] || ignored+=,ALLOC_WITH_SIZEOF,CONST_STRUCT
# Advice that a test in user space cannot take: it has names from the C library and from its own
# assembly, and its macros define tests or stand in for the kernel's.
in_tests='AVOID_EXTERNS|CAMELCASE|INCLUDE_LINUX|PREFER_DEFINED_ATTRIBUTE_MACRO'
with_macros='(bpf_program|fixture|immediate|library|shim|subject|synthetic|tracers|variants).h|'
with_macros+='(bpf|cfi|derived|ends|fallback|generated|heuristics|module)_test.c'
in_macros='COMPLEX_MACRO|DATA_RACE|IS_ENABLED_CONFIG|MACRO_[A-Z_]*|MULTISTATEMENT_MACRO_[A-Z_]*'

# perf test takes the second line of a script for its description, so the licence is the third.
# The names PRINT_ATTRf, _Generic and TTBRx and libdw's types are not ours,
# an assembly operand is no remainder, and FIXTURE_DATA() is a type.
# A script needs its execute permission, even if its name has no suffix. A list for EM() is
# written as in every other header of tracepoints.
checkpatch() {
	# It keeps a cache in its working directory.
	mkdir -p "$BUILD/checkpatch" && cd "$BUILD/checkpatch" || return
	{
		"$TREE/scripts/checkpatch.pl" --root "$TREE" --strict --terse --no-summary \
			--showfile --show-types --no-signoff --ignore $ignored "$@" 2>&1 || true
	} | sed -E -e "/^tools.testing[^ ]* [A-Z]*:($in_tests):/d" \
		-e "/^tools.*($with_macros):.*:($in_macros):/d" \
		-e "/^arch.*SPACING: spaces preferred around that '%'/d" \
		-e '/^tools.unwind.unwind-(check|why):.*EXECUTE_PERMISSIONS/d' \
		-e '/^include.trace.events.unwind.h:.*(COMPLEX_MACRO|MACRO_ARG_UNUSED|TRAILING_SEMICOLON)/d' \
		-e '/CAMELCASE: .*<(PRINT_ATTRf|_Generic|TTBRx_.*|Dwarf_Addr|Dwfl.*|Elf|GElf_Word)>/d' \
		-e "/deferred_callchain.c:.*SPACING: spaces preferred around that '\*'/d" \
		-e '/^tools.perf.tests.shell[^ ]* WARNING:SPDX_LICENSE_TAG/d'
}
for patch in $(mails_in "$BUILD/series"); do
	check "checkpatch ${patch##*/}" silent checkpatch "$patch"
done

# The gate does not fetch mainline, so this also has its own files.
for file in $(cd "$TOP" && find mainline -name '*.[ch]'); do
	check "checkpatch $file" silent checkpatch -f "$TOP/$file"
done

check kernel-doc silent scripts/kernel-doc -none -Wall "${source[@]}"

scripts() {
	cd "$TOP" && mapfile -t files < <(new_files | grep '\.sh$' && find harness -name '*.sh') &&
		shellcheck -x -P SCRIPTDIR:harness .ci/run harness/{guest/init,installed/job} \
			tools/unwind/unwind-{check,why} "${files[@]}" &&
		new_files | grep '\.tc$' | xargs shellcheck -s sh
}
check shellcheck scripts

check "the layers of kernel/unwind include one way" silent "$HARNESS/lib/layers.sh" kernel/unwind

# finds_include FILE HEADER: the check above would notice this.
finds_include() {
	local copy=$BUILD/layers

	rm -rf "$copy" && cp -r kernel/unwind "$copy" && echo "#include $2" >>"$copy/$1" &&
		"$HARNESS/lib/layers.sh" "$copy" | grep "^$1 "
}
check "an include of the store by the compiler is found" \
	finds_include compile/rows.c '"../store/table.h"'
check "an include of the deferred core by the immediate walk is found" \
	finds_include immediate.c '<linux/unwind_deferred.h>'

check "sparse and W=1" type_check

# Only the new pages, with the kernel's own extension for kernel-doc.
manual() {
	local dir=$BUILD/sphinx page script=()

	[[ $LINUX = mainline ]] || script=(-D kerneldoc_bin="$TREE/scripts/kernel-doc")
	rm -rf "$dir" && mkdir -p "$dir/source" || return
	for page in $(new_files | grep '^Documentation/.*\.rst$'); do
		grep -x "   $(basename "$page" .rst)" Documentation/trace/index.rst &&
			cp "$page" "$dir/source" || return
	done
	printf '%s\n' Manual ====== '' '.. toctree::' '   :glob:' '' '   *' >"$dir/source/index.rst"
	PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=Documentation/sphinx srctree=$TREE \
		/usr/bin/sphinx-build -q -W -C -D extensions=kerneldoc -D kerneldoc_srctree="$TREE" \
		"${script[@]}" -D primary_domain=c -D highlight_language=none "$dir/source" "$dir/html"
}
check "the manual builds with Sphinx" manual
