# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The source that the linters check, and its type check, which runs for each architecture.

mapfile -t source < <(new_files | grep -E '\.[ch]$' | grep -vE '^tools/(testing|perf/tests)/')

# With the default kernel's configuration, but objects of their own.
type_check() {
	local objects others='^arch/arm64/'

	[[ $ARCH = x86 ]] || others='^arch/x86/|heuristics|derive/'

	mkdir -p "$BUILD/obj/lint" && cp -p "$BUILD/obj/default/.config" "$BUILD/obj/lint" &&
		kmake lint olddefconfig prepare >/dev/null || return
	mapfile -t objects < <(printf '%s\n' "${source[@]}" | grep -vE "^tools/|test_|kunit|$others" |
		sed -n 's/\.c$/.o/p')
	kmake lint -s W=1 C=2 "${objects[@]}" >"$BUILD/log/type-check.log" 2>&1 ||
		{ cat "$BUILD/log/type-check.log"; return 1; }
	# Headers that Linux already had are not ours to mend. They also hide from sparse that
	# folio_walk_start() and pte_offset_map_lock() take a lock.
	! grep -F -f <(printf '%s:\n' "${source[@]}") "$BUILD/log/type-check.log" |
		grep -v 'mm/page_peek.c:.*unexpected unlock' | grep -E 'warning|error'
}
