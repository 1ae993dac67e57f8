#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf-deb.sh VERSION PAGE_SIZE: package perf and tools/unwind for RELEASE, in build/obj.
. "$(dirname "$0")/../lib/common.sh"
. "$HARNESS/lib/debian.sh"

version=$1
page_size=$2
release=$(target_release)
export DEBFULLNAME=${DEBFULLNAME:-$(id -un)} DEBEMAIL=${DEBEMAIL:-$(id -un)@$(uname -n)}
prefix=/usr/lib/linux-perf-unwind
stage=$BUILD/perf-deb/package

# perf links against the Python of one release. So this script runs again in a root of that.
in_other_release() {
	local sources=$BUILD/perf-deb/sources.tar

	mkdir -p "${sources%/*}"
	# shellcheck disable=SC2046
	(cd "$TREE" && tar -cf "$sources" --transform "s|^|build/${OWN}linux/|S" --ignore-failed-read \
		COPYING $(<tools/perf/MANIFEST) tools/unwind "$SELFTESTS" \
		tools/testing/selftests/{*.h,lib.mk}) && tar -rf "$sources" -C "$TOP" harness || return
	mmdebstrap --variant=buildd --aptopt="$(apt_network_settings)" \
		--customize-hook="tar-in $sources /root" \
		--customize-hook="chroot \"\$1\" env -u RELEASE -u UNWIND_BUILD JOBS=$JOBS \
			/root/harness/build/perf-deb.sh $version $page_size" \
		--customize-hook="sync-out /root/build/${OWN}obj $BUILD/obj" \
		"$release" /dev/null "$(source_line "$release")"
}

# dpkg knows nothing of the root for another architecture. Debian's perf depends on the libraries
# that it offers.
list_libraries() {
	[[ $ROOT ]] || { dpkg-shlibdeps "$@"; return; }
	echo 'shlibs:Depends=linux-perf, libtraceevent1, libstdc++6' >debian/substvars
}

# Unlike the perf of the tests, this one has every feature whose library is on this machine. Rust
# is only for a test's workload, whose object ar cannot read if its plugin is of an older LLVM.
package() {
	local root=$stage/debian/linux-perf-unwind

	rm -rf "$stage"
	mkdir -p "$root"/{DEBIAN,usr/bin,usr/share/doc/linux-perf-unwind} "$BUILD/obj" &&
		perf_make "$BUILD/perf-deb" prefix=$prefix DESTDIR="$root" NO_JVMTI=1 NO_RUST=1 \
			install-bin &&
		cp "$TREE/COPYING" "$root/usr/share/doc/linux-perf-unwind/copyright" &&
		make -C "$TREE/tools/unwind" -j"$JOBS" CC="${CROSS_COMPILE}gcc" LDFLAGS=-s \
			PAGE_SIZE="$page_size" OUTPUT="$stage" DESTDIR="$root" prefix=/usr install &&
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
		Maintainer: $DEBFULLNAME <$DEBEMAIL>

		Package: linux-perf-unwind
		Architecture: $DEBIAN_ARCH
		Depends: \${shlibs:Depends}
		Recommends: python3, binutils
		XB-Built-For: $release
		Description: perf with deferred user call chains
		 Linux $UPSTREAM's perf, with --call-graph fp,defer. The command is perf_unwind.
		 unwind-check tests the kernel's user stacks on this machine.
		 unwind-why runs a profiler, and tells why its user stacks were short.
		 unwind-stacks shows where the threads of a process are blocked.
	EOT
	printf '%s\n\n  * %s\n\n -- %s  %s\n' "linux-unwind ($version) $release; urgency=low" \
		'Local build.' "$DEBFULLNAME <$DEBEMAIL>" "$(date -R)" >debian/changelog &&
		list_libraries "$root$prefix/bin/perf" "$root/usr/bin/unwind-stacks" &&
		DEB_HOST_ARCH=$DEBIAN_ARCH dpkg-gencontrol -P"$root" &&
		dpkg-deb --root-owner-group --build "$root" "$BUILD/obj"
}

if [[ $release = "$(host_suite)" ]]; then
	"$HARNESS/build/deps.sh" kernel perf perf-deb
	step deb-perf "Building perf's package" package
else
	"$HARNESS/build/deps.sh" unpack
	step deb-perf "Building perf's package in a root of $release" in_other_release
fi
