#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# mainline.sh perf|kernel: mainline's perf or kernel source, from trixie-backports, in build/mainline.
. "$(dirname "$0")/../lib/common.sh"
. "$HARNESS/lib/debian.sh"

dir=$BUILD/mainline
mkdir -p "$dir"

get_perf() {
	extract "$dir/root" linux-perf/trixie-backports trixie trixie-backports &&
		wrap "$dir/root" perf "$dir/perf"
}

get_kernel() {
	local package

	package=$(suite_apt trixie-backports apt-cache depends linux-source |
		sed -n 's/.*Depends: \(linux-source-.*\)/\1/p') &&
		rm -rf "$dir/new" && source_tarball trixie-backports "$package" "$dir/new" &&
		tar -C "$dir/new" --no-same-owner -xf "$dir/new/$package.tar.xz" &&
		mv "$dir/new/$package" "$dir/linux" && rm -r "$dir/new"
}

"$HARNESS/build/deps.sh" unpack
case $1 in
perf) [[ -x $dir/perf ]] || step mainline-perf "Fetching mainline's perf" get_perf ;;
kernel) [[ -d $dir/linux ]] || step mainline-kernel "Fetching mainline's source" get_kernel ;;
esac
