# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# What follows from ARCH. For another architecture than this machine's, BUILD is a directory of
# its own, and ROOT holds the guest's files. Otherwise ROOT is empty.

kernel_arch() {
	case $1 in
	x86 | x86_64 | amd64) echo x86 ;;
	arm64 | aarch64) echo arm64 ;;
	*) die "ARCH=$1 is neither x86_64 nor arm64" ;;
	esac
}

HOST_ARCH=$(kernel_arch "$(uname -m)")
ARCH=$(kernel_arch "${ARCH:-$HOST_ARCH}")
case $ARCH in
x86) DEBIAN_ARCH=amd64 TRIPLET=x86_64-linux-gnu IMAGE=bzImage ;;
arm64) DEBIAN_ARCH=arm64 TRIPLET=aarch64-linux-gnu IMAGE=Image ;;
esac

BUILD=$SOURCES
TOOLS=$OUTPUT	# what is fetched for the architecture, and serves all bases
ROOT=
CROSS_COMPILE=
if [[ $ARCH != "$HOST_ARCH" ]]; then
	[[ $ARCH = arm64 ]] || die "ARCH=x86_64 needs an x86-64 machine"
	BUILD=$SOURCES/$ARCH
	TOOLS=$OUTPUT/$ARCH
	ROOT=$TOOLS/root
	CROSS_COMPILE=$TRIPLET-
	PATH=$TOOLS/cross/bin:$PATH
fi
export ARCH CROSS_COMPILE
