# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# KCSAN reports many races in an unpatched kernel. These must not hide those of the series.

# set_base_races_aside OBJECTS CONSOLE: move each report to CONSOLE.base, unless one of its stacks has
# a function from a new file. The clock of perf's records is read under a latch, which 6.12 does not
# annotate, so that race is the base's whoever writes the record.
set_base_races_aside() {
	local file

	mv "$2" "$2.all"
	for file in $(new_files | sed -n 's/\.c$/.o/p'); do
		[[ ! -e $1/$file ]] || "${CROSS_COMPILE}nm" --defined-only "$1/$file"
	done | awk -v base="$2.base" '
		NR == FNR { if ($2 ~ /^[tT]$/ && $3 !~ /^_sub_/) ours[$3]; next }
		/BUG: KCSAN/ { inside = 1; report = ""; is_ours = 0 }
		!inside { print; next }
		{ report = report $0 "\n"; name = $NF; sub(/\+0x.*/, "", name); is_ours += name in ours }
		/======/ {
			inside = 0
			is_ours = is_ours && report !~ /data-race in ktime_get_mono_fast_ns \/ timekeeping_/
			if (is_ours) printf "%s", report; else { printf "%s", report >base; races++ }
		}
		END {
			if (inside) printf "%s", report
			printf "# KCSAN has made %d reports of the base alone\n", races >"/dev/stderr"
		}' - "$2.all" >"$2"
}
