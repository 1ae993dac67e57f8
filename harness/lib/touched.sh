# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Compiling only what the series touches.

# Reads file names. Prints a pattern for the objects of each that is the kernel's.
objects_of() {
	sed -nE -e '/^tools\//d' -e 's/\.[cS]$/\\.o/p' -e 's|^(arch/.*/)Makefile$|\1.*|p' \
		-e 's|^include/linux/(irq-)?entry-common\.h$|kernel/entry/common\\.o|p'
}

# compile FLAVOUR PATTERNS: compile the objects that match, that this configuration has, and
# that are not up to date. A warning is an error. The last line says how many there were.
compile() {
	local config=$BUILD/obj/$1/.config directories=(fs/ kernel/ mm/) commands objects

	! grep -qx CONFIG_SAMPLES=y "$config" || directories+=(samples/)
	! grep -qx CONFIG_X86=y "$config" || directories+=(arch/x86/{entry,kernel}/)
	! grep -qx CONFIG_ARM64=y "$config" || directories+=(arch/arm64/kernel/)
	kmake "$1" KCFLAGS=-Werror prepare || return
	# Kbuild would compile any file that it is asked for, so ask what it would by itself.
	commands=$(kmake "$1" KCFLAGS=-Werror -n -k "${directories[@]}") || true
	mapfile -t objects < <(grep -oP ' -c -o \K\S+\.o' <<<"$commands" | grep -xE -e "$2" | sort -u)
	((!${#objects[@]})) || kmake "$1" KCFLAGS=-Werror "${objects[@]}" || return
	echo "${#objects[@]} objects"
}
