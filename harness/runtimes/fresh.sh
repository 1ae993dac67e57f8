#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# fresh.sh DIRECTORY MOUNT'S-ARGUMENT...: for ever, mount a file system there, run its copy of perl,
# and unmount it. Each run is the first of its files. If REPLACE is set, they are replaced
# during one run, and rewritten in place before the next.
set -e
dir=$1

run() {
	# shellcheck disable=SC2016
	LD_LIBRARY_PATH=$dir "$dir/sampled" -e '@k = sort map { "x$_" } 1..500 until (times)[0] > 0.7'
}

while :; do
	mount "${@:2}" "$dir"
	run &
	if [[ ${REPLACE:-} ]]; then
		for file in "$dir"/{sampled,libc.so.6}; do
			cp "$file" "$dir/new" && mv "$dir/new" "$file"
		done
		wait $!
		dd if=/usr/bin/perl of="$dir/sampled" bs=1M conv=notrunc status=none
		run &
	fi
	wait $!
	umount "$dir"
done
