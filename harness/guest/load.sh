#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# load.sh BENCH_LOAD NGINX: what profiling does to a busy process, as tables. The stock walk is
# that of kernel.unwind_user_immediate=0. This also runs on real hardware, as root.
set -euo pipefail
. "$(dirname "$0")/../lib/judge.sh"

bench=$(realpath "$1")
nginx=$2
immediate=/proc/sys/kernel/unwind_user_immediate
cd "$(mktemp -d)"
trap 'kill $(jobs -p) 2>/dev/null; echo 1 >$immediate; rm -r "$PWD"' EXIT

stock() { echo 0 >$immediate && "$@" && echo 1 >$immediate; }

# The figures are for a profile that has been running for a while.
"$bench" pace immediate >/dev/null
echo '| 64 threads | stock walk, rounds | immediate: pace | exact | deferred: pace | exact |'
echo '|---|--:|--:|--:|--:|--:|'
for kind in ordinary shared-stacks invalid-fp; do
	{
		stock "$bench" pace immediate $kind
		"$bench" pace immediate $kind
		"$bench" pace defer $kind
	} | awk -v kind=$kind 'NR == 1 { stock = $1; printf "| %s | %d |", kind, stock; next }
		{ printf " %.1f%% | %s%% |", 100 * $1 / stock, $2 } END { print "" }'
done

printf '\n| stopping | milliseconds | exact |\n|---|--:|--:|\n'
for threads in '1000 0' '10000 0' '1000 9000' '2000 0 churn'; do
	read -ra arguments <<<"$threads"
	"$bench" stop "${arguments[@]}" | awk -v threads="$threads" '{
		split(threads, n, " ")
		printf "| %d sleepers, %d other threads%s | %.1f | %s%% |\n", n[1], n[2],
			n[3] ? ", while four map and unmap" : "", $1 / 1e6, $2 }'
done

head -c 4096 /usr/bin/perl >page
cat >nginx.conf <<EOT
daemon off; master_process off; user root; pid pid; events { }
http {
	access_log off; keepalive_requests 1000000;
	client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
	scgi_temp_path .;
	server { listen 127.0.0.1:8080; root $PWD; }
}
EOT
"$nginx" -e stderr -p "$PWD" -c nginx.conf &
server=$!
until busybox wget -qO /dev/null http://127.0.0.1:8080/page 2>/dev/null; do sleep 0.1; done

# requests SECONDS [PERF-OPTION...]: the requests that are served each second. perf has started
# before the load does, and stops after it.
requests() {
	local wrk=(wrk -t 1 -c 8 -d "$1" http://127.0.0.1:8080/page)

	(($# == 1)) || wrk=(perf record -q -N -B -m 4096 -o data "${@:2}" -- "${wrk[@]}")
	"${wrk[@]}" | awk '/^Requests.sec/ { print $2 }'
}

judged() {
	local walk=immediate

	[[ $1 != deferred* ]] || walk=deferred
	"$judge" -c nginx data >report && figures $walk report whole false
}

requests 1 -a -g -F 999 >/dev/null
unprofiled=$(requests 2)
printf '\n| nginx, %.0f requests a second unprofiled | throughput | samples | whole | false |\n' \
	"$unprofiled"
echo '|---|--:|--:|--:|--:|'
row() {
	local served

	served=$("${@:2}")
	printf '| %s | %.2f%% |%s\n' "$1" "$(bc -l <<<"100 * $served / $unprofiled")" "$(judged "$1")"
}
row 'stock walk, 99 Hz' stock requests 2 -a -F 99 -g
row 'immediate, 99 Hz' requests 2 -a -F 99 -g
row 'deferred, 99 Hz' requests 2 -a -F 99 --call-graph fp,defer
row 'stock walk, 99 Hz, per task' stock requests 2 -p $server -F 99 -g
row 'immediate, every sched_switch' requests 1 -p $server -e sched:sched_switch -g
row 'deferred, every sched_switch' requests 1 -p $server -e sched:sched_switch --call-graph fp,defer
