#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# layers.sh DIRECTORY: print each include in this copy of kernel/unwind that does not go down.
set -euo pipefail
shopt -s extglob
cd "$1"

# layer_of FILE: set its layer and that layer's height. Layers of one height are independent.
layer_of() {
	case $1 in
	tests/*) layer=tests height=5 ;;
	immediate* | ahead.* | blocked.c | linux/unwind_@(immediate*|ahead.h|blocked.h))
		layer=immediate height=4
		;;
	deferred* | buffer.* | user.c | linux/unwind_@(buffer.h|deferred*|task.h))
		layer=deferred height=4
		;;
	locate.c | linux/unwind_locate.h) layer=locate height=4 ;;
	walk/*) layer=walk height=3 ;;
	store/* | linux/unwind_tables.h) layer=store height=2 ;;
	compile/*) layer=compile height=1 ;;
	../workqueue_internal.h) layer=common height=0 ;;
	../*) layer=consumers height=6 ;;
	*) layer=common height=0 ;;
	esac
}

grep -rE --include='*.[ch]' '^#include ("|<linux/unwind_)' | while IFS=': ' read -r file _ header; do
	layer_of "$file"
	own_layer=$layer own_height=$height
	path=${header:1:-1}
	[[ $header = \<* ]] || path=$(realpath -ms --relative-to=. "$(dirname "$file")/$path")
	layer_of "$path"
	[[ $layer = "$own_layer" ]] || ((height < own_height)) ||
		echo "$file is in the layer $own_layer, and includes $path of the layer $layer"
done
