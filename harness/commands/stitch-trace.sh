#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# stitch-trace.sh FILE: print a copy of ftrace's "trace" with each user stack under its event.
# Functions are named from the files under $ROOT, if their build IDs are the traced ones.
set -euo pipefail

trace=$1
hex='function hex(text,   n, i) {
	sub(/^0x/, "", text)
	for (i = 1; i <= length(text); i++)
		n = 16 * n + index("0123456789abcdef", substr(text, i, 1)) - 1
	return n
}'

# Each frame once: "PATH<tab>BUILD-ID<tab>OFFSET". No path in a trace has a tab.
frames() {
	sed -nE 's/^ => (.*)\+(0x[0-9a-f]+)( build_id=([0-9a-f]+))?$/\1\t-\4\t\2/p' "$trace" | sort -u
}

# name PATH BUILD-ID: for each offset on standard input, "PATH+OFFSET<tab>FUNCTION".
name() {
	local file symbols=${ROOT:-}/usr/lib/debug/.build-id/${2:1:2}/${2:3}.debug

	file=$(printf %b "${1//\\/\\0}")
	[[ ! -f ${ROOT:-}$file ]] || file=${ROOT:-}$file
	[[ -f $file && $2 = -$(readelf -n "$file" | awk '/Build ID/ { print $3 }') ]] || return 0
	[[ -f $symbols ]] || symbols=$file
	{
		readelf -lW "$file" | awk '$1 == "LOAD" { print "load", $2, $3, $5 }'
		{ nm -CS "$symbols" || true; nm -CSD "$file" || true; } | sed -n 's/^\S* \S* [tTWi] /symbol &/p'
		sed 's/^/frame /'
	} 2>/dev/null | path=$1 awk "$hex"'
		$1 == "load" { offset[++loads] = hex($2); address[loads] = hex($3); size[loads] = hex($4) }
		$1 == "symbol" {
			start[++symbols] = hex($2); end[symbols] = hex($2) + hex($3)
			sub(/^[^ ]* [^ ]* [^ ]* . /, ""); sub(/@.*/, ""); names[symbols] = $0
		}
		$1 == "frame" {
			at = hex($2)
			for (i = 1; i <= loads && (at < offset[i] || at >= offset[i] + size[i]); i++)
				;
			at += address[i] - offset[i]
			# A return address may be just behind its function.
			found = 0
			for (i = 1; i <= symbols; i++)
				if (at >= start[i] && at <= end[i] && (!found || at == start[i]))
					found = i
			if (found)
				printf "%s+%s\t%s\n", ENVIRON["path"], $2, names[found]
		}'
}

names() {
	local all

	all=$(frames)
	cut -f1,2 <<<"$all" | uniq | while IFS=$'\t' read -r path id; do
		key=$path$'\t'$id awk -F '\t' '$1 "\t" $2 == ENVIRON["key"] { print $3 }' <<<"$all" |
			{ name "$path" "${id:--}" || true; cat >/dev/null; }
	done
}

# The names; the trace, for its stacks; the trace again, for its events.
awk -F '\t' '
	FNR == 1 { pass++ }
	pass == 1 { names[$1] = $2; next }
	/^ => / && cookie {
		frame = substr($0, 5)
		sub(/ build_id=[0-9a-f]+$/, "", frame)
		if (pass == 2)
			stack[cookie] = stack[cookie] "\t" (frame in names ? names[frame] : "?") \
					" (" frame ")\n"
		next
	}
	{ cookie = "" }
	match($0, /^................-[^:]*: user_unwind_[a-z]+: cookie=/) {
		wanted = substr($0, RLENGTH + 1, 16)
		if (substr($0, 1, RLENGTH) ~ /stack: cookie=$/)
			cookie = wanted
		else if (pass == 3)
			print (wanted in stack ? stack[wanted] : "\t(no stack: tracing stopped first)\n")
		next
	}
	pass == 3 && !/^#/' <(echo; names) "$trace" "$trace"
