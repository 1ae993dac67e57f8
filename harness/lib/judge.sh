# shellcheck shell=bash disable=SC2034
# In the guest: run the judge, and test its counts. docs/testing.md explains them.

judge=${BUILD:-$(realpath "$(dirname "${BASH_SOURCE[0]}")/../../build")}/judge/judge

# counts_of WALK REPORT: print the counts as assignments.
counts_of() { sed -n "s/^$1 counts: //p" "$2"; }

# expect WALK REPORT CONDITION...: each condition is shell arithmetic on the walk's counts, and
# on "whole", which is the sum of exact and plausible.
expect() {
	local counts condition status=0

	read -ra counts < <(counts_of "$1" "$2") || { echo "no $1 stack was judged"; return 1; }
	local "${counts[@]}" whole='exact + plausible'
	grep "^$1 " "$2" | grep -v "^$1 counts: "
	echo "# $((stacks)) stacks: $(share exact) exact, $(share plausible) plausible," \
		"$(share short) short, $(share false) false"
	for condition in "${@:3}"; do
		((condition)) || { echo "this does not hold: $condition"; status=1; }
	done
	((!status)) || echo "${counts[*]}"
	return $status
}

# share COUNT: print it as a percentage of the variable stacks.
share() {
	local hundredths=$((stacks ? (20000 * ($1) / stacks + 1) / 2 : 0))

	printf '%d.%02d%%' $((hundredths / 100)) $((hundredths % 100))
}

# figures WALK REPORT COUNT...: print the number of stacks and each count's share, as table cells.
figures() {
	local counts count stacks=0

	read -ra counts < <(counts_of "$1" "$2") || { echo "no $1 stack was judged" >&2; return 1; }
	local "${counts[@]}" whole='exact + plausible'
	printf ' %d |' "$stacks"
	for count in "${@:3}"; do
		printf ' %s |' "$(share "$count")"
	done
}

# mostly COUNT WALK LEAST JUDGE'S-ARGUMENT...: there are LEAST stacks, and 99% are whole or exact.
mostly() {
	"$judge" "${@:4}" >"$TMPDIR/report" &&
		expect "$2" "$TMPDIR/report" "stacks >= $3" "100 * $1 >= 99 * stacks"
}
