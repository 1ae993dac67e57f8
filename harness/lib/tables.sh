# shellcheck shell=bash
# In the guest: the state of the kernel's compiled tables.

tables_kb=/proc/sys/kernel/unwind_user_tables_kb

counter() { sed -n "s/^$1 //p" /sys/kernel/debug/unwind_stats; }

empty_tables() {
	local saved

	saved=$(<$tables_kb)
	echo 0 >$tables_kb && echo "$saved" >$tables_kb
}
