#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Stacks that a heuristic has found, against the truth from single-stepping.
. "$(dirname "$0")/../lib/common.sh"
. "$HARNESS/lib/suite.sh"

dir=$BUILD/false-callers
mkdir -p "$dir"
cd "$dir"
musl-gcc -O2 -Wall -Werror -static -o musl "$HARNESS/guest/libc_calls.c"
gcc -o right-table "$HARNESS/guest/stale_caller.S"
gcc -DWRONG -o wrong-table "$HARNESS/guest/stale_caller.S"
cjpeg -quality 90 "$BUILD/runtimes/picture.ppm" >picture.jpg
# With small frames, the Huffman decoder returns within a burst. Base64 leaves it most of the work.
head -c 200000 "$BUILD/runtimes/archive.zst" | base64 | split -b 1200 --filter 'zstd -q' >small.zst

# The assembly of zstd needs BMI2, and libjpeg-turbo has some for AVX2.
GUEST_CPU=Skylake-Client boot "harness/guest/false-callers.sh $dir"
