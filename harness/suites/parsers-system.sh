#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# On the host: every compiled row of the programs and libraries in /usr, against readelf.
. "$(dirname "$0")/../lib/common.sh"
. "$HARNESS/lib/tap.sh"

# Prints the summary of a file, after any wrong rows. Hard links are compared once.
compare_all() {
	local file

	find "$ROOT"/usr/{lib,bin} -type f -size +1 ! -name '*.[ao]' ! -name '*.py*' \
		! -name '*.debug' -printf '%i %p\0' | sort -zun | cut -zd' ' -f2- |
		while IFS= read -rd '' file; do
			IFS= read -rd '' -n 4 magic <"$file" || continue
			[[ $magic = $'\177ELF' ]] || continue
			readelf -lW "$file" | grep -F ' .eh_frame' >/dev/null || continue
			readelf --debug-dump=no-follow-links,frames-interp "$file" |
				"$BUILD/host/compare" eh_frame "$file" || echo "status $?"
		done 2>/dev/null
}

# A single small file may be unsupported as a whole, which is status 1. 2 is another machine's.
agrees() {
	LC_ALL=C compare_all >"$BUILD/log/parsers-system.log"
	awk '/ rows, .* wrong, / { files++; rows += $(NF - 8); wrong += $(NF - 6); none += $(NF - 4) }
		/ rows, [1-9][0-9]* wrong, / { print }
		/^status / && $2 > 2 { print; wrong++ }
		END {
			printf "# %d files, %d rows, %d wrong, %d unsupported\n", files, rows, wrong, none
			exit files < 400 || wrong || none > rows / 200
		}' "$BUILD/log/parsers-system.log"
}
check "every row in /usr/lib and /usr/bin is as readelf has it" agrees
