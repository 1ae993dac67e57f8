#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# deps.sh GROUP...: install what is missing on Debian 12 or 13; elsewhere, name it.
. "$(dirname "$0")/../lib/common.sh"

# Each need is PACKAGE, for a command of that name, or PACKAGE:COMMAND, PACKAGE:/FILE
# or PACKAGE:HEADER.h.
declare -A needs=(
	[series]='git patch xz-utils:xz'
	[source]='linux-source-6.12:/usr/src/linux-source-6.12.tar.xz'
	[kernel]='gcc make flex bison bc perl lz4 ccache libc6-dev:stdio.h libelf-dev:gelf.h'
	[perf]='pkgconf:pkg-config python3 python3-dev:python3-config libdw-dev:elfutils/libdw.h
		python3-setuptools:/usr/lib/python3/dist-packages/setuptools libzstd-dev:zstd.h
		libtraceevent-dev:traceevent/event-parse.h zlib1g-dev:zlib.h libslang2-dev:slang.h'
	[judge]='libdw-dev:elfutils/libdw.h libc6-dbg:/usr/lib/debug/.build-id'
	[guest]='busybox-static:busybox cpio kmod:insmod'
	[profile]='libdevel-nytprof-perl:/usr/share/perl5/Devel/NYTProf/flamegraph.pl'
	[test]='binutils:readelf trace-cmd spin e2fsprogs:mke2fs
		clang lld:ld.lld libclang-rt-dev:/usr/share/doc/libclang-rt-dev sqlite3 xz-utils:xz
		openssl mold bpftrace procps:pgrep elfutils:eu-stack linux-perf:/usr/bin/perf'
	[tools]='linux-perf:/usr/bin/perf bpfcc-tools:/usr/sbin/profile-bpfcc'
	[lint]='sparse shellcheck python3-sphinx:sphinx-build
		python3-yaml:/usr/lib/python3/dist-packages/yaml'
	[bench]='valgrind elfutils:eu-stack gnuplot-nox:gnuplot wrk
		libpcre2-8-0:/usr/lib/x86_64-linux-gnu/libpcre2-8.so.0
		time:/usr/bin/time
		libunwind8:/usr/lib/x86_64-linux-gnu/libunwind.so.8'
	[runtimes]='golang-go:go nodejs:node default-jdk-headless:/usr/lib/jvm/default-java rustc g++
		musl-tools:musl-gcc python3-gmpy2:/usr/lib/python3/dist-packages/gmpy2 openssl zstd
		libjpeg-turbo-progs:cjpeg luajit sqlite3'
	[wholeness]='git ruby php-cli:php lua5.4 x264 gnutls-bin:gnutls-cli sqlite3 xz-utils:xz
		libpq5:/usr/lib/x86_64-linux-gnu/libpq.so.5 libxml2:/usr/lib/x86_64-linux-gnu/libxml2.so.2'
	[cross]='binutils-aarch64-linux-gnu:aarch64-linux-gnu-ld python3 pkgconf:pkg-config'
	[btf]='pahole'
	[builds]='clang'
	[debian-config]='linux-config-6.12:/usr/src/linux-config-6.12'
	[full-kernel]='libssl-dev:openssl/evp.h openssl pahole python3 zstd xz-utils:xz kmod:depmod'
	[deb]='build-essential:dpkg-buildpackage debhelper:dh rsync cpio'
	[perf-deb]='dpkg-dev:dpkg-gencontrol libdebuginfod-dev:elfutils/debuginfod.h liblzma-dev:lzma.h
		libcap-dev:sys/capability.h libnuma-dev:numa.h'
	[disk]='e2fsprogs:mke2fs fdisk:sfdisk'
	[kselftests]='rsync libcap-dev:sys/capability.h libnuma-dev:numa.h'
	[unpack]='mmdebstrap debian-archive-keyring:/usr/share/keyrings/debian-archive-keyring.gpg'
)
case $ARCH in
x86) needs[guest]+=' qemu-system-x86:qemu-system-x86_64' ;;
arm64) needs[guest]+=' qemu-system-arm:qemu-system-aarch64' ;;
esac
[[ $HOST_ARCH != x86 ]] || needs[test]+=' gcc-multilib:/usr/lib32/libc.a'

debian=
if grep -qsx 'ID=debian' /etc/os-release && grep -qsE '^VERSION_ID="1[23]"' /etc/os-release; then
	debian=yes
fi
# Debian 13 has gold in a package of its own.
! grep -qs '^VERSION_ID="13"' /etc/os-release || needs[test]+=' binutils-gold:ld.gold'

present() {
	local package=${1%%:*} what=${1#*:}

	if [[ $debian ]]; then
		[[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) = installed ]]
		return
	fi
	case $what in
	/*) [[ -e $what ]] ;;
	*.h) gcc -E -include "$what" -x c /dev/null &>/dev/null ;;
	*) command -v "$what" >/dev/null ;;
	esac
}

missing=()
for group; do
	for need in ${needs[$group]}; do
		present "$need" || missing+=("$need")
	done
done
((${#missing[@]})) || exit 0

if [[ ! $debian ]]; then
	say "This is not Debian 12 or 13, so please install these yourself:"
	for need in "${missing[@]}"; do
		say "  ${need#*:} (Debian package ${need%%:*})"
	done
	[[ $* != *source* ]] || say "or name a Linux tree or tarball with KSRC=."
	[[ $* != *debian-config* ]] || say "or, for make deb, name a configuration with CONFIG=."
	exit 1
fi

packages=("${missing[@]%%:*}")
apt=(env DEBIAN_FRONTEND=noninteractive apt-get)
if ((EUID)); then
	sudo true || die "installing needs root or sudo: apt-get install ${packages[*]}"
	apt=(sudo "${apt[@]}")
fi
step apt-update "Updating the package lists" "${apt[@]}" update
step apt-install "Installing ${packages[*]}" \
	"${apt[@]}" install -y --no-install-recommends "${packages[@]}"
