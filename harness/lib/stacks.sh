# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# On the host: record subjects in the guest, and judge their stacks from the frames alone.

# The functions in which a thread or a coroutine starts, in glibc and Go. Go's scheduler starts
# again from the base of its stack in mcall() and morestack().
entry_functions='_*clone3?|__start_context|runtime\.(goexit|mstart|rt0_go|clone|mcall|morestack)(\.abi0)?'

# record_walks WALKS SECONDS SUBJECT...: see guest/record-walks.sh. Libraries choose their assembly
# by the CPU's model and features, so the guest gets those of a real one.
record_walks() {
	GUEST_CPU=Skylake-Client "$HARNESS/commands/run.sh" "harness/guest/record-walks.sh $*"
}

# entry_points FILE: print "START SIZE FILE" for each, with START as an offset in the file.
# The code at the ELF entry point has no symbol if the file is stripped, and is given 64 bytes.
# It counts in a program or a dynamic loader, but not in a library that needs others.
entry_points() {
	local id debug address size type offset start length

	id=$(readelf -n "$1" 2>/dev/null | awk '/Build ID/ && !/Go/ { print $3 }')
	debug=/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug
	[[ -e $debug ]] || debug=$1
	{
		readelf -hd "$1" | awk '/Entry point/ { entry = substr($4, 3) }
			/\(SONAME\)/ { named = 1 } /\(NEEDED\)/ { needs = 1 }
			END { if (entry != "0" && !(named && needs)) print entry, 40 }'
		nm -S "$debug" 2>/dev/null | awk -v names="^($entry_functions)\$" '$4 ~ names { print $1, $2 }'
	} | while read -r address size; do
		readelf -lW "$1" | while read -r type offset start _ length _; do
			if [[ $type = LOAD ]] && ((0x$address >= start && 0x$address < start + length)); then
				echo "$((0x$address - start + offset)) $((0x$size)) $1"
			fi
		done
	done
}

# read_stacks DIRECTORY: turn a subject's recording into the file "stacks": see lib/stacks.awk.
read_stacks() {
	local file

	[[ -e $1/data ]] || { echo "${1##*/} was not recorded:" && cat "$1/messages"; return 1; } >&2
	"$BUILD/bin/perf" script -f -i "$1/data" --kallsyms "$1/../kallsyms" --no-inline \
		--max-stack 1024 -F event,ip,sym,dso,dsoff >"$1/script" || return
	sed -n 's|.* (\(/.*\)+0x[0-9a-f]*)$|\1|p' "$1/script" | sort -u | while read -r file; do
		! readelf -h "$file" &>/dev/null || entry_points "$file"
	done >"$1/entry-points"
	awk -v entry_points="$1/entry-points" -v map="$1/map" -f "$HARNESS/lib/stacks.awk" \
		"$1/script" >"$1/stacks"
}

# count_whole DIRECTORY WALK: print the number of samples, and of whole stacks among them.
count_whole() {
	awk -v walk="$2" '$1 == walk { all++; whole += $2 == "whole" }
		END { print all + 0, whole + 0 }' "$1/stacks"
}

# short_ends DIRECTORY WALK: print the commonest outermost frames of the stacks that are not whole.
short_ends() {
	awk -v walk="$2" '$1 == walk && $2 == "short" { print "end in", $NF, "at", $3 }' "$1/stacks" |
		sort | uniq -c | sort -rn | sed -n 1,5p
}
