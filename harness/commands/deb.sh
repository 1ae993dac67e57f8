#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Build Debian packages of the kernel, its headers and perf with tools/unwind, in build/deb.
. "$(dirname "$0")/../lib/common.sh"
. "$HARNESS/lib/debian.sh"

release=$(target_release)
"$HARNESS/build/full-config.sh" deb "${CONFIG:-}"
"$HARNESS/build/deps.sh" deb
[[ ${CONFIG:-} ]] || say "Debian's general configuration takes hours; CONFIG=cloud is quicker."

# After SIGKILL, Kbuild takes an object for complete even if objtool or genksyms has yet to see it.
drop_last_objects() {
	local objects=("$BUILD/obj/deb" -type f -regex '.*\(\.k?o\|/vmlinux\)') last

	last=$(find "${objects[@]}" -printf '%Ts\n' | sort -n | tail -n 1)
	find "${objects[@]}" -newermt "@$((last - 30))" -delete
}

# The time is in the version, so that a later build upgrades an earlier one. An interrupted build
# resumes with its own time, because a new one would link the kernel and every module again.
started=$BUILD/obj/deb/.started
if [[ -s $started ]]; then
	drop_last_objects
else
	date +%s >"$started"
fi
version=$(version_of "$BASE")-$(date -u -d "@$(<"$started")" +%Y%m%d.%H%M%S)

kernel() {
	rm -f "$BUILD"/obj/{linux-{image,headers,libc}*.deb,*.buildinfo,*.changes}
	# The root for another architecture has the libraries, but dpkg does not know of it.
	# The debug symbols are large, and zstd compresses them much faster than xz.
	kmake deb ${ROOT:+DPKG_FLAGS=--no-check-builddeps} KDEB_COMPRESS=zstd \
		LOCALVERSION=-unwind KDEB_PKGVERSION="$version" KDEB_SOURCENAME=linux-unwind \
		KBUILD_BUILD_TIMESTAMP="$(date -d "@$(<"$started")")" KBUILD_BUILD_USER="$(id -un)" \
		KBUILD_BUILD_HOST="$(uname -n)" bindeb-pkg
}

# This part is the shorter one, so a failure shows early. A build that resumes may have it already.
perf=$BUILD/obj/linux-perf-unwind_${version}_$DEBIAN_ARCH.deb
if [[ ! -f $perf || $(dpkg-deb -f "$perf" Built-For) != "$release" ||
	$(find "$TREE/tools" -type f -newer "$perf" -print -quit) ]]; then
	"$HARNESS/build/perf-deb.sh" "$version" \
		$((1 << $(sed -n 's/^CONFIG_PAGE_SHIFT=//p' "$BUILD/obj/deb/.config")))
fi
step deb-kernel "Building the kernel's packages" kernel

# Not linux-libc-dev, which would replace Debian's.
rm -rf "$BUILD/deb"
mkdir "$BUILD/deb"
mv "$BUILD"/obj/linux-*-unwind*_"$version"_"$DEBIAN_ARCH".deb "$BUILD/deb"
rm "$started"
ls "$BUILD"/deb/*.deb
