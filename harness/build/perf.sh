#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf.sh [base]: build the patched perf in build/perf and tools/unwind in build/bin, or the
# unpatched perf in build/perf-base. The series for mainline leaves perf as it is, and uses Debian's.
. "$(dirname "$0")/../lib/common.sh"

name=perf${1:+-$1}
[[ $name = perf ]] || TREE=$BASE

mkdir -p "$BUILD/bin"
if [[ $LINUX = mainline ]]; then
	"$HARNESS/build/mainline-perf.sh"
	ln -sf "$TOOLS/mainline-perf/perf" "$BUILD/bin/perf"
else
	"$HARNESS/build/deps.sh" kernel perf
	"$HARNESS/build/cross.sh"
	# The same features on every machine, whatever other libraries it has.
	step "$name" "Building $name" perf_make "$BUILD/$name" NO_JEVENTS=1 NO_LIBPERL=1 \
		NO_LIBUNWIND=1 NO_LIBBPF=1 NO_LIBLLVM=1 NO_JVMTI=1 NO_LIBNUMA=1 NO_LIBAUDIT=1 \
		NO_CAPSTONE=1 NO_LIBPFM4=1 NO_LIBBABELTRACE=1 NO_LIBDEBUGINFOD=1 NO_SDT=1 NO_LZMA=1 \
		NO_LIBCAP=1 NO_LIBCRYPTO=1 "$BUILD/$name/perf"
	[[ $name = perf ]] || exit 0
	ln -sf ../perf/perf "$BUILD/bin/perf"
fi

# perf is usually built with -Werror. That is off here, because the base may not be clean.
for file in $(new_files | sed -n 's|^tools/perf/\(.*\)\.c$|\1|p'); do
	if grep "^$file\.c:.* warning: " "$BUILD/log/perf.log" >&2; then
		rm "$BUILD/perf/$file.o"
		die "the compiler warns about tools/perf/$file.c"
	fi
done
# "make check-series" also builds trees that end before these tools.
[[ ! -e $TREE/tools/unwind/Makefile ]] || "$HARNESS/build/unwind-tools.sh"
