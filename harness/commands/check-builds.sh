#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Compile what the series touches in other configurations, or in those that match ONLY.
. "$(dirname "$0")/../lib/common.sh"
. "$HARNESS/lib/touched.sh"

walker='CONFIG_UNWIND_USER=y CONFIG_UNWIND_USER_SFRAME=y CONFIG_UNWIND_USER_EH_FRAME=y'
tracers='CONFIG_FTRACE=y CONFIG_FUNCTION_TRACER=y CONFIG_PERF_EVENTS=y CONFIG_UPROBE_EVENTS=y'

# Each name, and its fragments or Debian's configuration. x86 cannot do without perf, so that one
# is for arm64.
builds=(
	'feature-off guest tracing'
	"no-tracing guest CONFIG_MODULES=y $walker"
	"no-modules guest $tracers $walker CONFIG_USER_UNWIND_TRACE=y"
	'no-compat guest tracing unwind CONFIG_IA32_EMULATION=n'
	"tiny-linked CONFIG_64BIT=y $walker"
	"i386 $tracers"
	'clang guest tracing unwind'
	"arm64-feature-off CONFIG_MMU=y $tracers"
	"arm64-no-perf CONFIG_MMU=y $walker CONFIG_UNWIND_USER_IMMEDIATE=y CONFIG_PERF_EVENTS=n"
	'arm64-clang guest tracing unwind'
	'debian'
	'debian-rt rt'
	'arm64-debian'
)

touched=$(series_git diff --name-only base | objects_of)

build() (
	name=$1 flavour=other-$1 patterns=$touched
	shift

	ARCH=x86
	[[ $name != arm64* ]] || ARCH=arm64
	. "$HARNESS/lib/arch.sh"
	mkdir -p "$BUILD/log"
	[[ $name != *clang ]] || export KERNEL_CC=clang

	rm -rf "${BUILD:?}/obj/$flavour"
	if [[ $name = *debian* ]]; then
		"$HARNESS/build/full-config.sh" "$flavour" "$@"
	else
		"$HARNESS/build/configure.sh" "$flavour" "$@"
	fi
	# The whole of each directory, but for the hundreds of files right in fs/, kernel/ and mm/.
	[[ $name != debian ]] || patterns=$(sed -E 's|^(.*/.*/)[^/]*$|\1[^/]*|' <<<"$touched")
	step "$flavour" "Compiling for $name" compile "$flavour" "$patterns"
	compiled=$(tail -n 1 "$BUILD/log/$flavour.log")
	[[ $compiled != '0 objects' ]] || die "nothing was compiled for $name"
	if [[ $name = *-linked ]]; then
		step "$flavour" "Linking $name" kmake "$flavour" KCFLAGS=-Werror vmlinux
	fi
	echo "ok - $name: $compiled"
)

"$HARNESS/build/deps.sh" kernel builds
compiled=
for line in "${builds[@]}"; do
	read -ra words <<<"$line"
	[[ ${words[0]} =~ ${ONLY:-.} ]] || continue
	build "${words[@]}"
	compiled=yes
done
[[ $compiled ]] || die "ONLY=$ONLY matches none of: ${builds[*]%% *}"
