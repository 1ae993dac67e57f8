#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# On the host: the parsers against binutils, a short fuzz, and the model.
. "$(dirname "$0")/../lib/common.sh"
. "$HARNESS/lib/tap.sh"

cd "$BUILD/host"

./formats

# compare FORMAT FILE LISTER...
compare() { "${@:3}" "$2" | ./compare "$1" "$2"; }

libraries=(libc.so.6 libm.so.6 libstdc++.so.6 libcrypto.so.3 libsqlite3.so.0 ld-linux-x86-64.so.2)
for file in "${libraries[@]/#//usr/lib/x86_64-linux-gnu/}" /usr/bin/{python3,perl,bash} \
	/usr/lib32/{libc.so.6,libm.so.6} seeds/eh_frame/* \
	"$BUILD"/selftests/{libc,tables}_test_{pie,nopie,stripped,static,32,static32,gold,lld,mold}; do
	check ".eh_frame of ${file##*/} is as readelf has it" \
		compare eh_frame "$file" readelf --debug-dump=no-follow-links,frames-interp
done

# Debian ships nothing with SFrame, so a library from the kernel's tree stands in.
gcc -O2 -fPIC -S -I"$BASE/tools/include" -I"$BASE/tools/include/uapi" \
	"$BASE/tools/lib/bpf/libbpf.c"
for version in 2 3; do
	gcc -B"$BUILD/binutils/$version/bin" -shared -nostartfiles -fno-use-linker-plugin \
		-Wa,--gsframe -Wl,--no-eh-frame-hdr libbpf.s -o "libbpf-$version.so"
	objcopy --rename-section .eh_frame=.hidden "libbpf-$version.so"
	for file in "seeds/sframe/v$version" "libbpf-$version.so" \
		"$BUILD"/selftests/*_test_sframe"$version"; do
		check "SFrame $version of ${file##*/} is as objdump has it" \
			compare sframe "$file" "$BUILD/binutils/$version/bin/objdump" --sframe
	done
done

# SFrame cannot say where rbx is saved, so the comparison fails if SFrame is preferred.
gcc -B"$BUILD/binutils/2/bin" -shared -nostartfiles -fno-use-linker-plugin -Wa,--gsframe libbpf.s \
	-o libbpf-both.so
check "a file with both formats gets the rows of .eh_frame" \
	compare eh_frame libbpf-both.so readelf --debug-dump=no-follow-links,frames-interp

for file in /usr/lib/x86_64-linux-gnu/lib{c.so.6,crypto.so.3}; do
	check "without its tables, ${file##*/} gets nearly the same rules from its instructions" \
		./derived -m 3 -w 0.1 "$file"
done

wrong_listing() {
	readelf --debug-dump=frames-interp seeds/eh_frame/indexed | sed 's/rsp+1000/rsp+1008/' |
		./compare eh_frame seeds/eh_frame/indexed
}
check "the comparison notices a wrong row" refuses '1 wrong' wrong_listing

fuzz() {
	rm -rf short-corpus
	mkdir short-corpus
	"./fuzz_$1" -seed=1 -runs=20000 -max_len=4096 -timeout=10 short-corpus "seeds/$1" \
		&>"fuzz_$1.log" || { tail -n 40 "fuzz_$1.log"; return 1; }
}
check "fuzzing .eh_frame" fuzz eh_frame
check "fuzzing SFrame" fuzz sframe

"$TREE/$SELFTESTS/model/check.sh"
