#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Build Debian packages of the kernel, its headers and perf with tools/unwind, in build/deb.
. "$(dirname "$0")/../lib/common.sh"

"$HARNESS/build/full-config.sh" deb "${CONFIG:-}"
"$HARNESS/build/deps.sh" deb perf
[[ ${CONFIG:-} ]] || say "Debian's configuration takes hours; docs/install.md has a quicker way."

# A later build upgrades an earlier one.
version=$(base_version)-$(date -u +%Y%m%d.%H%M%S)
maintainer="${DEBFULLNAME:-$(id -un)} <${DEBEMAIL:-$(id -un)@$(uname -n)}>"
prefix=/usr/lib/linux-perf-unwind
stage=$BUILD/perf-deb/package

kernel() {
	rm -f "$BUILD"/obj/*.{deb,buildinfo,changes}
	# The root for another architecture has the libraries, but dpkg does not know of it.
	kmake deb ${ROOT:+DPKG_FLAGS=--no-check-builddeps} \
		LOCALVERSION=-unwind KDEB_PKGVERSION="$version" KDEB_SOURCENAME=linux-unwind \
		KBUILD_BUILD_TIMESTAMP="$(date)" KBUILD_BUILD_USER="$(id -un)" \
		KBUILD_BUILD_HOST="$(uname -n)" bindeb-pkg
}

# dpkg knows nothing of the root either. Debian's perf depends on the libraries that it offers.
list_libraries() {
	[[ $ROOT ]] || { dpkg-shlibdeps "$@"; return; }
	echo 'shlibs:Depends=linux-perf, libtraceevent1, libstdc++6' >debian/substvars
}

# Unlike the perf of the tests, this one has every feature whose library is on this machine.
perf() {
	local root=$stage/debian/linux-perf-unwind

	rm -rf "$stage"
	mkdir -p "$root"/{DEBIAN,usr/bin,usr/share/doc/linux-perf-unwind} &&
		perf_make "$BUILD/perf-deb" prefix=$prefix DESTDIR="$root" NO_JVMTI=1 install-bin &&
		cp "$TREE/COPYING" "$root/usr/share/doc/linux-perf-unwind/copyright" &&
		make -C "$TREE/tools/unwind" CC="${CROSS_COMPILE}gcc" LDFLAGS=-s \
			OUTPUT="$BUILD/perf-deb" DESTDIR="$root" prefix=/usr install &&
		rm "$root$prefix/bin/trace" && "${CROSS_COMPILE}strip" "$root$prefix/bin/perf" || return
	# It would take the name perf-unwind for the command "unwind".
	ln -s "../${prefix#/usr/}/bin/perf" "$root/usr/bin/perf_unwind"
	# Its scripts call "perf", and look here first.
	ln -s ../../bin/perf "$root$prefix/libexec/perf-core/perf"

	cd "$stage" || return
	cat >debian/control <<-EOT
		Source: linux-unwind
		Section: devel
		Priority: optional
		Maintainer: $maintainer

		Package: linux-perf-unwind
		Architecture: $DEBIAN_ARCH
		Depends: \${shlibs:Depends}
		Recommends: python3, binutils
		Description: perf with deferred user call chains
		 Linux 6.12's perf, with --call-graph fp,defer. The command is perf_unwind.
		 unwind-why runs a profiler, and tells why its user stacks were short.
		 unwind-stacks shows where the threads of a process are blocked.
	EOT
	cp "$BUILD/obj/deb/debian/changelog" debian &&
		list_libraries "$root$prefix/bin/perf" "$root/usr/bin/unwind-stacks" &&
		DEB_HOST_ARCH=$DEBIAN_ARCH dpkg-gencontrol -P"$root" &&
		dpkg-deb --root-owner-group --build "$root" "$BUILD/obj"
}

step deb-kernel "Building the kernel's packages" kernel
step deb-perf "Building perf's package" perf

# Not linux-libc-dev, which would replace Debian's.
rm -rf "$BUILD/deb"
mkdir "$BUILD/deb"
mv "$BUILD"/obj/linux-*-unwind*_"$version"_"$DEBIAN_ARCH".deb "$BUILD/deb"
ls "$BUILD"/deb/*.deb
