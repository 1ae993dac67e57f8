# shellcheck shell=bash
# In the guest: the state of the kernel's compiled tables.

tables_kb=/proc/sys/kernel/unwind_user_tables_kb

counter() { sed -n "s/^$1 //p" /sys/kernel/debug/unwind_stats; }

empty_tables() {
	local saved

	saved=$(<$tables_kb)
	echo 0 >$tables_kb && echo "$saved" >$tables_kb
}

# Waiting for the host's files makes the emulator's clock jump. This leaves out idle time.
busy_milliseconds() {
	local before

	before=$(</proc/uptime)
	"$@"
	awk -v before="$before" '{ split(before, b, " "); printf "%.0f", 1000 * ($1 - $2 - b[1] + b[2]) }' \
		/proc/uptime
}
