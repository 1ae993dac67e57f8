#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the guest: stock.sh [PERF]. Are 99% of the stacks of Debian's own programs whole?
. "$(dirname "$0")/../lib/tap.sh"

perf=${1:-perf}
data=$TMPDIR/stock.data
loader_entry=$(readelf -h /lib64/ld-linux-x86-64.so.2 | awk '/Entry point/ { print $4 }')

# A stack is whole if it ends in __libc_start_main() and its caller, or at the loader's entry.
judge() {
	"$perf" script -i "$data" -F ip,sym,dso |
		awk -v RS= -F '\n' -v entry=$((loader_entry)) -v size="$(stat -c %s "$data")" '
		function hex(text,   n, i) {
			for (i = 1; i <= length(text); i++)
				n = 16 * n + index("0123456789abcdef", substr(text, i, 1)) - 1
			return n
		}
		{
			split($NF, last, " ")
			at = (hex(substr(last[1], length(last[1]) - 2)) + 4096 - entry % 4096) % 4096
			whole += (NF > 1 && $(NF - 1) ~ / __libc_start_main/) ||
				 ($NF ~ /ld-linux/ && at < 64)
		}
		END {
			printf "# %d samples, %.2f%% whole, %d bytes each\n",
				NR, NR ? 100 * whole / NR : 0, NR ? size / NR : 0
			exit NR < 500 || whole < 0.99 * NR || size > 1000 * NR
		}'
}

profile() {
	"$perf" record -q -e cpu-clock -F 500 --call-graph "${MODE:-fp,defer}" -o "$data" -- "$@" \
		>/dev/null
	judge
}

# Each runs for a time, so that a fast machine gets as many samples as a slow one.
check python3 profile /usr/bin/python3 -c 'import json, re, time
end = time.time() + 4
while time.time() < end:
    text = json.dumps({str(n): list(range(n % 50)) for n in range(200)})
    sorted(re.findall(r"\d+", text), key=int), json.loads(text)'
# shellcheck disable=SC2016
check perl profile /usr/bin/perl -e '$end = time + 5;
	while (time < $end) { %h = map { $_ => "x$_" =~ s/\d/y/gr } 1..500; @k = sort keys %h }'
check sqlite3 profile timeout 4 /usr/bin/sqlite3 :memory: 'create table t(a, b);
	create index i on t(b); with recursive n(x) as (select 1 union all select x + 1 from n)
	insert into t select x, hex(randomblob(8)) from n'
check xz profile timeout 4 /usr/bin/xz -T1 -6 -cf /usr/bin/{python3,perl,bash,python3,perl}
# shellcheck disable=SC2016
check bash profile /usr/bin/bash -c 'f() { s=${s:0:50}$1; [[ $s =~ 7+ ]]; }
	while ((SECONDS < 5)); do f $((++i * 3)); done'
