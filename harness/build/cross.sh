#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# For another architecture than this machine's: unpack Debian's cross compiler, and the root file
# system that the guest runs on and that programs are linked against.
. "$(dirname "$0")/../lib/common.sh"
. "$HARNESS/lib/debian.sh"

[[ $ROOT ]] || exit 0

packages=(
	base-files base-passwd bash dash coreutils diffutils findutils grep sed mawk gzip tar
	util-linux mount procps busybox-static kmod e2fsprogs libc-bin binutils
	python3 perl sqlite3 xz-utils linux-perf trace-cmd bpftrace
	libc6-dev libdw-dev libtraceevent-dev libzstd-dev libslang2-dev libpython3-dev libssl-dev
)
suite=$(host_suite)
cross=$TOOLS/cross

# tool NAME COMMAND...: write the script by which the build calls a cross tool.
tool() {
	printf '#!/bin/bash\nexec %s"$@"\n' "$(printf '%q ' "${@:2}")" >"$cross/bin/$TRIPLET-$1"
	chmod +x "$cross/bin/$TRIPLET-$1"
}

# It is not installed, because its package would remove gcc-multilib.
# Its script gets its mtime, because ccache tells compilers apart by that.
compiler() {
	extract "$cross" "gcc-$TRIPLET" "$suite" && rm -rf "${cross:?}/bin" && mkdir "$cross/bin" &&
		tool pkg-config env PKG_CONFIG_SYSROOT_DIR="$ROOT" \
			PKG_CONFIG_LIBDIR="$ROOT/usr/lib/$TRIPLET/pkgconfig" pkg-config &&
		tool gcc "$cross/usr/bin/$TRIPLET-gcc" --sysroot="$ROOT" &&
		touch -r "$cross"/{usr/bin,bin}/"$TRIPLET-gcc"
}

# No maintainer script runs, so do what the guest needs of them. The linker and the host's perf
# follow the links too, so those must not lead out of the root.
root() {
	local link

	EXTRACT_ARCH=$DEBIAN_ARCH extract "$ROOT" "${packages[*]}" "$suite" && cd "$ROOT" || return
	for link in bin sbin lib; do
		[[ -L $link ]] || { cp -al "$link" usr && rm -r "$link" && ln -s "usr/$link" .; } || return
	done
	find . -type l -lname '/*' | while read -r link; do
		ln -sfnr "$ROOT$(readlink "$link")" "$link"
	done
	ln -s mawk usr/bin/awk && cp usr/share/base-passwd/passwd.master etc/passwd &&
		cp usr/share/base-passwd/group.master etc/group &&
		/usr/bin/python3 -m compileall -q -s "$ROOT" -p / usr/lib/python3.* &&
		echo "$suite ${packages[*]}" >"$ROOT.stamp"
}

"$HARNESS/build/deps.sh" unpack cross
[[ -x $cross/bin/$TRIPLET-gcc ]] || step cross "Unpacking the compiler for $ARCH" compiler
[[ -f $ROOT.stamp && $(<"$ROOT.stamp") = "$suite ${packages[*]}" ]] ||
	step root "Unpacking a Debian root for $ARCH" root
