# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# In an installed Debian: run commands as the README and docs/install.md print them.

repository=$PWD

# commands_in FILE [HEADING]: the lines of its shell blocks, or of those under one heading.
commands_in() {
	awk -v heading="${2:-}" '/^## / { under = substr($0, 4) } /^```/ { inside = /sh$/; next }
		inside && (!heading || under == heading)' "$repository/$1"
}

# line_in FILE START: the first of those lines that starts so.
line_in() {
	commands_in "$1" | awk -v start="$2" 'index($0, start) == 1 { print; found = 1; exit }
		END { if (!found) print "echo \"the documentation has no such command\"; false" }'
}

# as_admin COMMAND: in the session of an ordinary user who may use sudo.
as_admin() { runuser -l admin -c "$1"; }

# documented START: run that line of docs/install.md. The log outlasts a reboot.
documented() {
	local line

	line=$(line_in docs/install.md "$1")
	echo "$line" >>/root/followed
	as_admin "$line"
}

# all_followed HEADING: every command under that heading has run. Each suite's next boot stands for
# a reboot.
all_followed() {
	commands_in docs/install.md "$1" | grep -q . &&
		! commands_in docs/install.md "$1" | grep -vxFf /root/followed | grep -vx 'sudo reboot'
}
