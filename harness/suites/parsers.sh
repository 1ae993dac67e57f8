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
	/usr/lib32/{libc.so.6,libm.so.6} seeds/eh_frame/*indexed* \
	"$BUILD"/selftests/{libc,tables}_test_{pie,nopie,stripped,static,32,static32,gold,lld,mold}; do
	check ".eh_frame of ${file##*/} is as readelf has it" \
		compare eh_frame "$file" readelf --debug-dump=no-follow-links,frames-interp
done

# Debian ships nothing with SFrame, so a library from the kernel's tree stands in.
gcc -O2 -fPIC -S -I"$BASE/tools/include" -I"$BASE/tools/include/uapi" \
	"$BASE/tools/lib/bpf/libbpf.c"
for version in 2 3; do
	gcc -B"$TOOLS/binutils/$version/bin" -shared -nostartfiles -fno-use-linker-plugin \
		-Wa,--gsframe -Wl,--no-eh-frame-hdr libbpf.s -o "libbpf-$version.so"
	objcopy --rename-section .eh_frame=.hidden "libbpf-$version.so"
	for file in "seeds/sframe/v$version" "libbpf-$version.so" \
		"$BUILD"/selftests/*_test_sframe"$version"; do
		check "SFrame $version of ${file##*/} is as objdump has it" \
			compare sframe "$file" "$TOOLS/binutils/$version/bin/objdump" --sframe
	done
done

# SFrame cannot say where rbx is saved, so the comparison fails if SFrame is preferred.
gcc -B"$TOOLS/binutils/2/bin" -shared -nostartfiles -fno-use-linker-plugin -Wa,--gsframe libbpf.s \
	-o libbpf-both.so
check "a file with both formats gets the rows of .eh_frame" \
	compare eh_frame libbpf-both.so readelf --debug-dump=no-follow-links,frames-interp

# derived MISSING WRONG FILE: at most these percentages of its calls, and of its instructions.
derived() {
	check "without its tables, ${3##*/} gets the same rules from its instructions" \
		./derived -m "$1" -w "$2" "$3"
}

# A third of python3 is the cold parts of functions, which are most of what is missing.
derived 20 0.01 /usr/bin/python3
for file in /usr/bin/{perl,bash,sqlite3,xz} /usr/lib/x86_64-linux-gnu/lib{sqlite3.so.0,lzma.so.5}; do
	derived 0.5 0.02 "$file"
done
# Some assembly in these two has wrong tables.
derived 2 0.06 /usr/lib/x86_64-linux-gnu/libc.so.6
derived 4 0.02 /usr/lib/x86_64-linux-gnu/libcrypto.so.3

# Most wrong rules come from a path through a call that does not return. The walk rejects them.
for file in /usr/bin/{perl,bash,python3} /usr/lib/x86_64-linux-gnu/libsqlite3.so.0; do
	check "as generated code, ${file##*/} gets the rules of its tables" ./on_demand 10 3 "$file"
done

sources=$TREE/$SELFTESTS/host
for compiler in 'gcc -O2' 'gcc -Os' 'gcc -O2 -fno-omit-frame-pointer' 'clang -O2 -fuse-ld=lld' \
	'clang -Os'; do
	read -ra command <<<"$compiler"
	"${command[@]}" -fexceptions -shared -fPIC -nostartfiles "$sources/kinds.c" \
		-o "kinds${compiler// /}.so"
	# Where functions are not aligned, nothing tells that a block at the end belongs to one.
	[[ $compiler = *-Os ]] && missing=6 || missing=0.1
	derived "$missing" 0 "kinds${compiler// /}.so"
done

# kinds.S has a symbol "expect RULE TITLE" at each address that is to be checked.
gcc -nostdlib -static -Wl,-z,noseparate-code,-z,max-page-size=65536 "$sources/kinds.S" -o kinds
has_rule() {
	local got

	got=$(./derived -p kinds <<<"$1")
	[[ $got = "$2" ]] || { echo "the rule at $1 is $got, not $2"; return 1; }
}
nm -n kinds | grep -F ' expect ' >kinds.expected
while read -r address _ _ rule title; do
	check "derived: $title" has_rule "$address" "$rule"
done <kinds.expected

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
check "fuzzing generated code" fuzz generated

check "the walker builds on the host, for its benchmark" \
	make -s -C "$TREE/$SELFTESTS/host" OUTPUT="$BUILD/host" "$BUILD/host/timing"

"$TREE/$SELFTESTS/model/check.sh"
