#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In an installed Debian: nginx and PostgreSQL in systemd's sandbox, and a rootless container. Each
# starts from empty tables, while the whole machine is being profiled.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/../lib/documented.sh"
. "$(dirname "$0")/../lib/tools.sh"
cd "$TMPDIR" || exit

# sandbox UNIT DIRECTORY...: Debian's units have no restrictions. These are the usual ones.
sandbox() {
	mkdir "/run/systemd/system/$1.d" && cat >"/run/systemd/system/$1.d/sandbox.conf" <<-EOT
		[Service]
		ProtectSystem=strict
		ReadWritePaths=/run ${*:2}
		ProtectHome=yes
		PrivateTmp=yes
		PrivateDevices=yes
		ProtectProc=invisible
		ProtectKernelTunables=yes
		NoNewPrivileges=yes
		MemoryDenyWriteExecute=yes
		RestrictNamespaces=yes
		SystemCallFilter=@system-service
	EOT
}

# is_confined COMM: its oldest process has a seccomp filter and a mount namespace.
is_confined() {
	local pid

	pid=$(pgrep -o -x "$1") && grep -P '^Seccomp:\t2' "/proc/$pid/status" &&
		[[ ! /proc/$pid/ns/mnt -ef /proc/1/ns/mnt ]]
}

nginx_job() {
	systemctl restart nginx && is_confined nginx && wrk -t1 -c8 -d15 http://127.0.0.1/ | grep Requests
}

postgres_job() {
	systemctl restart "postgresql@$cluster" && is_confined postgres &&
		runuser -u postgres -- pgbench -c 2 -T 15 | grep tps
}

perl_job() {
	# shellcheck disable=SC2016
	as_admin 'podman run --rm --network none perl /usr/bin/perl -e '\''
		exit 1 if $$ != 1 || $> || -e "/etc/debian_version";
		@k = sort map { "x$_" } 1..500 until (times)[0] > 10'\'
}

# profile COMM WALK PERF OPTION...
profile() {
	empty_tables || return
	export cluster
	export -f "$1_job" is_confined as_admin
	"$3" record -q -N -a -F 299 -o data "${@:4}" -- bash -c "$1_job" &&
		mostly whole "$2" 1000 -c "$1" data
}

set_up() {
	sandbox nginx.service /var/{log,lib}/nginx &&
		sandbox postgresql@.service /var/{log,lib}/postgresql && systemctl daemon-reload &&
		systemctl start "postgresql@$cluster" && runuser -u postgres -- pgbench -iq &&
		busy perl && files_of_command | tar -chf perl.tar -T - &&
		as_admin "podman import $PWD/perl.tar perl"
}

cluster=$(pg_lsclusters -h | awk '{ print $1 "-" $2 }')
check "the services and the container's image are set up" set_up
for comm in nginx postgres perl; do
	title=${comm/perl/perl in a rootless podman container}
	check "$title, with Debian's perf" profile $comm immediate perf -g
	check "$title, deferred" profile $comm deferred perf_unwind --call-graph fp,defer
done
