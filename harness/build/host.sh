#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Build the table parsers for the host in build/host, and the fuzzers' seeds.
. "$(dirname "$0")/../lib/common.sh"

host=$BUILD/host

# [SOURCE=FILE] seed FUZZER NAME FLAGS...: a tiny program, with its code behind its headers.
seed() {
	mkdir -p "$host/seeds/$1"
	gcc "${@:3}" -nostdlib -static -s -fno-use-linker-plugin \
		-Wl,--build-id=none,-z,noseparate-code,-z,norelro \
		"$TREE/$SELFTESTS/host/${SOURCE:-seed.S}" -o "$host/seeds/$1/$2"
}

build() {
	make -C "$TREE/$SELFTESTS/host" -j"$JOBS" OUTPUT="$host" || return
	# Generated code is like any other, such as these pieces of the C library.
	mkdir -p "$host/seeds/generated" &&
		dd if="$ROOT/usr/lib/$TRIPLET/libc.so.6" bs=1k skip=300 count=200 status=none |
		split -b 1027 - "$host/seeds/generated/" || return
	if [[ $ARCH = arm64 ]]; then
		mkdir -p "$host"/seeds/{eh_frame,sframe} &&
			cp "$ROOT/usr/lib/$TRIPLET"/lib{dl.so.2,rt.so.1} "$host/seeds/eh_frame"
		return
	fi
	seed eh_frame indexed -Wl,--eh-frame-hdr &&
		seed eh_frame unindexed -Wl,--no-eh-frame-hdr &&
		seed eh_frame indexed32 -m32 -Wl,--eh-frame-hdr || return
	# "make check-series" also builds trees that end before the heuristics.
	[[ ! -e $TREE/$SELFTESTS/host/kinds.S ]] ||
		SOURCE=kinds.S seed eh_frame without-tables -DAS_SEED || return
	for version in 2 3; do
		seed sframe "v$version" -B"$TOOLS/binutils/$version/bin" \
			-Wa,--gsframe -Wl,--no-eh-frame-hdr || return
		objcopy --rename-section .eh_frame=.hidden "$host/seeds/sframe/v$version" || return
	done
}

"$HARNESS/build/deps.sh" kernel test
"$HARNESS/build/cross.sh"
"$HARNESS/build/binutils.sh"
mkdir -p "$host"
step host "Building the parsers for the host" build
