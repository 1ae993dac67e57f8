# SPDX-License-Identifier: GPL-2.0
# Read the output of perf script, and print a line for each sample:
#
#   EVENT whole|short OFFSET FRAME...
#
# The user frames are SYMBOL@FILE, from the innermost, and OFFSET is that of the last. A stack is
# whole if that frame is in one of the ranges that the file entry_points lists. The file map, if
# there is one, is the perf map that names generated code, and the builtins of a stripped node.

function hex(text,   n, i) {
	sub(/^0x/, "", text)
	for (i = 1; i <= length(text); i++)
		n = 16 * n + index("0123456789abcdef", substr(text, i, 1)) - 1
	return n
}

# A later line of a perf map replaces an earlier one.
function generated(address,   n, i) {
	if (!(address in known)) {
		n = hex(address)
		for (i = symbols; i && (n < symbol_start[i] || n >= symbol_end[i]); i--)
			;
		known[address] = i ? symbol_name[i] : "[unknown]"
	}
	return known[address]
}

# perf's DWARF unwinder subtracts one from a return address. The one that makecontext() plants is
# the first byte of its function.
function is_entry(file, offset,   i) {
	for (i = 1; i <= entries; i++)
		if (entry_file[i] == file && offset >= entry_start[i] - 1 && offset <= entry_end[i])
			return 1
	return 0
}

function finish() {
	if (event && !stackless)
		print event, is_entry(file, hex(offset)) ? "whole" : "short", offset frames
	event = file = frames = stackless = ""
	offset = "0x0"
}

BEGIN {
	while ((getline <entry_points) > 0) {
		entry_start[++entries] = $1
		entry_end[entries] = $1 + $2
		sub(/^[^ ]+ [^ ]+ /, "")
		entry_file[entries] = $0
	}
	while ((getline <map) > 0) {
		symbol_start[++symbols] = hex($1)
		symbol_end[symbols] = hex($1) + hex($2)
		sub(/^[^ ]+ [^ ]+ /, "")
		symbol_name[symbols] = $0
	}
}

/^ *[^ \t]+: *$/ {
	finish()
	event = substr($1, 1, length($1) - 1)
}

# A task has no user stack during a part of exec and of exit, so such samples are left out.
/^\t/ && length($1) == 16 && $1 ~ /^ffff/ && $NF ~ /kernel|unknown/ {
	if ($2 == "do_exit" || $2 == "load_elf_binary")
		stackless = 1
	next
}

/^\t/ {
	offset = "0x" $1
	match($0, / \([[\/][^(]*(\(deleted\)[^(]*)?\)$/)
	file = substr($0, RSTART + 2, RLENGTH - 3)
	symbol = substr($0, 1, RSTART - 1)
	sub(/^[ \t]*[0-9a-f]+ /, "", symbol)
	if (match(file, /\+0x[0-9a-f]+$/)) {
		offset = substr(file, RSTART + 1)
		file = substr(file, 1, RSTART - 1)
	}
	if (file ~ /^\/tmp\/perf-[0-9]+\.map$/ || symbol == "[unknown]")
		symbol = generated($1)
	name = file
	sub(/.*\//, "", name)
	sub(/@.*/, "", symbol)
	symbol = symbol "@" name
	gsub(/ /, "_", symbol)
	frames = frames " " symbol
}

END { finish() }
