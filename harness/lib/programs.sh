# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016,SC2034
# In the guest: five of Debian's programs, and how to tell whether their stacks are whole.

programs=(python3 perl sqlite3 xz bash)
command=(/usr/bin/bash)
# The first samples of a run from empty tables are not whole, and an emulator compiles slowly.
seconds=15

# busy PROGRAM: set the array command to one that computes for ever.
busy() {
	case $1 in
	python3) command=(/usr/bin/python3 -c 'import json, re
while True:
    text = json.dumps({str(n): list(range(n % 50)) for n in range(200)})
    sorted(re.findall(r"\d+", text), key=int), json.loads(text)') ;;
	perl) command=(/usr/bin/perl -e 'while (1) {
		%h = map { $_ => "x$_" =~ s/\d/y/gr } 1..500; @k = sort keys %h }') ;;
	sqlite3) command=(/usr/bin/sqlite3 :memory: 'create table t(a, b); create index i on t(b);
		with recursive n(x) as (select 1 union all select x + 1 from n)
		insert into t select x, hex(randomblob(8)) from n') ;;
	xz) command=(/usr/bin/xz -T1 -6 -cf /usr/bin/{python3,perl,bash}{,,,,,,,,,,,,,,,,,,,}) ;;
	bash) command=(/usr/bin/bash -c 'f() { s=${s:0:50}$1; [[ $s =~ 7+ ]]; }
		while :; do f $((++i * 3)); done') ;;
	esac
}

# writing PROGRAM: the same, for one that calls write() some hundred times a second when emulated.
writing() {
	case $1 in
	python3) command=(/usr/bin/python3 -uc 'while True: print(sum(range(5000)))') ;;
	perl) command=(/usr/bin/perl -e '$| = 1; print scalar(@k = sort 1..1000) while 1') ;;
	sqlite3) command=(/usr/bin/sqlite3 :memory: 'with recursive n(x) as
		(select 1 union all select x + 1 from n) select hex(randomblob(10)) from n') ;;
	xz)
		[[ -e $TMPDIR/perl.xz ]] || xz -0 -c /usr/bin/perl >"$TMPDIR/perl.xz"
		command=(/usr/bin/xz -T1 -dc "$TMPDIR"/perl.xz{,,,,,,,,,}{,,,,,,,,,}{,,,,,,,,,})
		;;
	bash) command=(/usr/bin/bash -c 'while :; do for n in {1..30}; do :; done; echo; done') ;;
	esac
}

# blocking PROGRAM: the same, for one that fills a pipe at once.
blocking() {
	case $1 in
	python3) command=(/usr/bin/python3 -uc 'while True: print("x" * 4096)') ;;
	perl) command=(/usr/bin/perl -e 'print "x" x 4096 while 1') ;;
	sqlite3) command=(/usr/bin/sqlite3 :memory: 'with recursive n(x) as
		(select 1 union all select x + 1 from n) select hex(zeroblob(2048)) from n') ;;
	xz) writing xz ;;
	bash) command=(/usr/bin/bash -c 'while :; do printf %4096s; done') ;;
	esac
}

# allocating PROGRAM: the same, for one that leaks memory at a similar rate. xz cannot be made to.
allocating() {
	case $1 in
	python3) command=(/usr/bin/python3 -ISc 'kept = []
while True: kept.append(bytes(1000)); sum(range(10000))') ;;
	perl) command=(/usr/bin/perl -e 'while (1) { push @kept, "x" x 100; $n++ for 1..5000 }') ;;
	sqlite3) command=(/usr/bin/sqlite3 :memory: 'create table t(a); with recursive n(x) as
		(select 1 union all select x + 1 from n)
		insert into t select zeroblob(4000) from n where x % 40 = 0') ;;
	bash) command=(/usr/bin/bash -c 'while :; do kept+=(x); done') ;;
	esac
}

# The guest's file system is slow, so the files of the command are read into the page cache first.
empty_tables() {
	local cap=/proc/sys/kernel/unwind_user_tables_kb saved

	{ echo "${command[0]}"; ldd "${command[0]}" | grep -o '/[^ ]*'; } | xargs cat >/dev/null
	saved=$(<$cap)
	echo 0 >$cap && echo "$saved" >$cap
}

wait_for_tables() {
	until grep -qx 'table_queued 0' /sys/kernel/debug/unwind_stats; do sleep 0.1; done
}

# run_each KIND [FILE]: run each program for a while from empty tables, with its output there.
# They are then stopped and not killed, so that a tool can still find their symbols.
run_each() {
	local program

	stopped=()
	for program in "${programs[@]}"; do
		"$1" "$program" && empty_tables
		"${command[@]}" >"${2:-/dev/null}" &
		stopped+=($!)
		sleep $seconds
		kill -STOP $!
	done
}

kill_stopped() { { kill -9 "${stopped[@]}" && wait "${stopped[@]}"; } 2>/dev/null; }

# The last three hexadecimal digits of two addresses: the one to which __libc_start_main()'s callee
# returns, as the C library's own unwinder finds it, and the dynamic loader's entry point.
in_start_main=$(/usr/bin/python3 -ISc 'import ctypes
frames = (ctypes.c_void_p * 99)()
print(frames[ctypes.CDLL(None).backtrace(frames, 99) - 2] % 4096)')
loader=$(ldd /bin/sh | grep -o '/[^ ]*/ld-linux[^ ]*')
loader_entry=$(($(readelf -h "$loader" | awk '/Entry point/ { print $4 }') % 4096))

# judge LEAST [PERCENT]: read a line for each stack: its count, then its frames from the innermost,
# as addresses or names. A stack is whole if it ends in __libc_start_main() and its caller, or at the
# loader's entry. Fail unless there are LEAST stacks, and PERCENT or else 99% of them are whole.
judge() {
	awk -v least="$1" -v percent="${2:-99}" -v main="$in_start_main" -v entry="$loader_entry" '
	function page_offset(text,   n, i) {
		if (text !~ /^(0x)?[0-9a-f]+$/)
			return -1
		for (i = length(text) - 2; i <= length(text); i++)
			n = 16 * n + index("0123456789abcdef", substr(text, i, 1)) - 1
		return n
	}
	{
		all += $1
		last = page_offset($NF)
		if ((NF > 2 && ($(NF - 1) ~ /^__libc_start_main/ || page_offset($(NF - 1)) == main)) ||
		    (last >= entry && last < entry + 64))
			whole += $1
	}
	END {
		printf "# %d samples, %d not whole, %.2f%% whole\n", all, all - whole,
			all ? 100 * whole / all : 0
		exit all < least || 100 * whole < percent * all
	}'
}

# stacks_in PERF FILE [OPTION...]: the stacks of a recording, for judge.
stacks_in() {
	"$1" script -F ip,sym -i "${@:2}" | awk -v RS= -F '\n' '{
		printf 1
		for (i = 1; i <= NF; i++)
			printf " %s", split($i, word, " ") && word[2] ~ /^__libc_start_main/ ? word[2] : word[1]
		print ""
	}'
}
