#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Build the patched perf in build/perf.
. "$(dirname "$0")/lib.sh"

"$HARNESS/deps.sh" kernel perf
mkdir -p "$BUILD/perf" "$BUILD/bin"
# The same features on every machine, whatever other libraries it has.
step perf "Building perf" env CCACHE_BASEDIR="$BUILD" PYTHONDONTWRITEBYTECODE=1 \
	PATH="/usr/lib/ccache:$PATH" make -C "$TREE/tools/perf" -f Makefile.perf -j"$JOBS" \
	O="$BUILD/perf/" PYTHON=/usr/bin/python3 WERROR=0 NO_JEVENTS=1 NO_LIBPERL=1 NO_SLANG=1 \
	NO_LIBUNWIND=1 NO_LIBBPF=1 NO_LIBLLVM=1 NO_JVMTI=1 NO_LIBNUMA=1 NO_LIBAUDIT=1 \
	NO_CAPSTONE=1 NO_LIBPFM4=1 NO_LIBBABELTRACE=1 NO_LIBDEBUGINFOD=1 NO_SDT=1 NO_LZMA=1 \
	NO_LIBCAP=1 NO_LIBCRYPTO=1 NO_SHELLCHECK=1 "$BUILD/perf/perf"
ln -sf ../perf/perf "$BUILD/bin/perf"
