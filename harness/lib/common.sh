# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Paths and helpers that every harness script shares.

set -euo pipefail
shopt -s inherit_errexit
# The kernel's make must not inherit this repository's command line.
unset MAKEFLAGS MAKELEVEL MFLAGS

TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
HARNESS=$TOP/harness

# Kbuild cannot work under a path with a space or the like: build/ is then a link.
if [[ ! -e $TOP/build && $TOP = *[!A-Za-z0-9_./+-]* ]]; then
	BUILD=${XDG_CACHE_HOME:-$HOME/.cache}/unwind-deferred/$(cksum <<<"$TOP" | cut -d' ' -f1)
	mkdir -p "$BUILD"
	ln -sfn "$BUILD" "$TOP/build"
fi
mkdir -p "$TOP/build"

say() { printf '%s\n' "$*" >&2; }
die() { say "error: $*"; exit 1; }

. "$HARNESS/lib/bases.sh"
OUTPUT=$(cd "$TOP/build" && pwd -P)
# check-series.sh builds and boots a tree of its own, in a directory that is laid out alike.
SOURCES=${UNWIND_BUILD:-$OUTPUT${OWN:+/$LINUX}}

BASE=$SOURCES/base	# the pristine kernel
COMMITS=$SOURCES/commits	# the series as git commits, over only the files that it touches
TREE=$SOURCES/linux	# the base with the series applied
JOBS=${JOBS:-$(nproc)}
SELFTESTS=tools/testing/selftests/unwind
PATH=$PATH:/usr/sbin:/sbin
# Without its depend mode, ccache runs the preprocessor twice for each file of a first build.
export CCACHE_BASEDIR=$SOURCES CCACHE_DEPEND=1

. "$HARNESS/lib/arch.sh"
mkdir -p "$BUILD/log"

# note_time START TITLE: log how long a step took since $SECONDS was START.
note_time() { printf '%5d s  %s\n' $((SECONDS - $1)) "$2" >>"$BUILD/log/times"; }

# step LOG TITLE COMMAND...: run a long command quietly, and print its progress every 30 seconds.
step() {
	local log=$BUILD/log/$1.log title=$2 start=$SECONDS ticker status=0
	shift 2

	say "== $title"
	(
		trap 'kill $! 2>/dev/null; exit' TERM
		while sleep 30 & wait $!; do
			say "   $((SECONDS - start))s: $(tail -n 1 "$log" | cut -c1-70)"
		done
	) >/dev/null &
	ticker=$!
	"$@" >"$log" 2>&1 </dev/null || status=$?
	kill "$ticker" 2>/dev/null || true
	wait "$ticker" 2>/dev/null || true
	if ((status)); then
		tail -n 40 "$log" >&2
		die "$title failed; the whole output is in $log"
	fi
	note_time "$start" "$title"
}

# git in $COMMITS. Its commits are by this repository's identity, as MAINTAINERS has it.
series_git() {
	git -C "$COMMITS" -c user.name='Userspace maintainers' \
		-c user.email=maintainers@users.noreply.userspace.example \
		-c commit.gpgsign=false -c core.hooksPath=/dev/null -c core.autocrlf=false \
		-c diff.noprefix=false -c diff.mnemonicprefix=false -c gc.auto=0 "$@"
}

# fragments_of FLAVOUR: the files of harness/config that make up this value of KERNEL.
fragments_of() {
	local variants='(debug|kcsan|rt|nopreempt|up|64k)' stock='guest tracing workload'

	case $1 in
	default) echo "$stock unwind" ;;
	off) echo guest ;;
	btf) echo guest btf ;;
	base) echo "$stock" ;;
	*)
		[[ $1 =~ ^$variants(\+$variants)*$ ]] ||
			die "KERNEL=$1 is not default, off, base, btf, or some of $variants joined with +"
		[[ $1 != *64k* || $ARCH = arm64 ]] || die "KERNEL=$1 needs ARCH=arm64"
		echo "$stock unwind ${1//+/ }"
		;;
	esac
}

# kmake FLAVOUR ARGS...: the kernel's make, for one of the kernels of kernel.sh.
kmake() {
	local flavour=$1 source=$TREE pahole=false
	shift

	[[ $flavour != base ]] || source=$BASE
	# A configuration records pahole's version, so installing it would make ccache miss every file.
	[[ $flavour != @(btf|deb|*debian*) ]] || pahole=pahole
	KBUILD_BUILD_TIMESTAMP=2025-01-01 KBUILD_BUILD_VERSION=1 \
		KBUILD_BUILD_USER=builder KBUILD_BUILD_HOST=builder PATH=$PATH:$HARNESS/build \
		make -C "$source" O="$BUILD/obj/$flavour" -j"$JOBS" PAHOLE=$pahole \
		CC="cached-cc.sh ${KERNEL_CC:-${CROSS_COMPILE}gcc}" "$@"
}

# perf_make DIRECTORY ARGS...: perf's make, which leaves its output there.
perf_make() {
	local tools=()

	[[ ! $ROOT ]] || tools=(CC="ccache ${CROSS_COMPILE}gcc" PKG_CONFIG="${CROSS_COMPILE}pkg-config"
		PYTHON_CONFIG="$ROOT/usr/bin/${CROSS_COMPILE}python3-config")
	mkdir -p "$1"
	PYTHONDONTWRITEBYTECODE=1 PATH=/usr/lib/ccache:$PATH \
		make -C "$TREE/tools/perf" -f Makefile.perf -j"$JOBS" O="$1/" \
		PYTHON=/usr/bin/python3 WERROR=0 NO_SHELLCHECK=1 "${tools[@]}" "${@:2}"
}
