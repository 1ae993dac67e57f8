#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016
# In the guest: the kernel features that servers, containers and BPF tools need.
. "$(dirname "$0")/../lib/tap.sh"
. "$(dirname "$0")/../lib/judge.sh"
cd "$TMPDIR" || exit

loopback() {
	echo hello >page && busybox httpd -p 127.0.0.1:8080 &&
		[[ $(busybox wget -qO- http://127.0.0.1:8080/page) = hello ]] &&
		[[ $(ls /sys/class/net) = lo ]]
}
check "a server and its client talk over loopback, which is the only network" loopback

system_v() { ipcmk -M 4096 -S 1 -Q && (($(ipcs | grep -c ^0x) == 3)); }
check "System V shared memory, semaphores and queues" system_v

pty() { script -qec tty /dev/null | grep ^/dev/pts/; }
check "a pty" pty

namespaces() {
	[[ $(setpriv --reuid 1234 --regid 1234 --clear-groups \
		unshare --map-root-user --pid --fork --mount-proc sh -c 'echo $$ $(id -u)') = '1 0' ]]
}
check "an ordinary user creates user, PID and mount namespaces" namespaces

overlay() {
	mkdir lower upper work merged && echo old >lower/file &&
		mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work none merged &&
		echo new >merged/file && [[ $(cat lower/file upper/file) = $'old\nnew' ]]
}
check "overlayfs copies a file up" overlay

# perl and its libraries are on a tmpfs that only its own mount namespace has.
container() {
	local pid status=0

	mkdir box && mkfifo ready || return
	unshare --pid --fork --mount-proc --kill-child sh -ec 'mount -t tmpfs none box
		cp /usr/bin/perl $(ldd /usr/bin/perl | grep -o "/[^ ]*") box
		exec box/ld-linux-x86-64.so.2 --library-path box box/perl -e "$0"' \
		'open F, ">ready"; close F; @k = sort map { "x$_" } 1..500 while 1' >/dev/null 2>&1 &
	timeout 60 cat ready && pid=$(pgrep -P $!) && [[ ! -e box/perl ]] &&
		grep -P '^NSpid:\t\d+\t1$' "/proc/$pid/status" &&
		perf record -q -N -o data -e cpu-clock -F 250 --call-graph fp,defer -p "$pid" sleep 2 &&
		kill -STOP "$pid" && mostly whole deferred 100 -r "/proc/$pid/root" data &&
		perf script -i data -F ip,sym,dso | awk -v RS= '
		{ named += /perl_run \([^)]*box.perl\)\n.* __libc_start_main[^\n]*box.libc/ }
		END { print "# " named " of " NR " have names"; exit named < 0.99 * NR }' ||
		status=1
	kill -9 $!
	return $status
}
check "a program in a PID and mount namespace has whole, named stacks" container
