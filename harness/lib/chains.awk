# SPDX-License-Identifier: GPL-2.0
# Check the callers in the stacks of one walk, which the judge has written with -n.
#
# The variable chain has a regular expression for each frame, from the innermost. It matches a
# symbol, or SYMBOL@FILE. The word "..." stands for any number of frames. At least 20 stacks must
# have the first frame, and the percentage least of those, or 99, must have the others after it.

# Do the frames from this field on begin with the words from this one on?
function follows(field, n) {
	if (n > words)
		return 1
	if (word[n] == "...") {
		for (; field <= NF; field++)
			if (follows(field, n + 1))
				return 1
		return 0
	}
	return field <= NF && is(field, n) && follows(field + 1, n + 1)
}

function is(field, n) { return $field ~ "^(" word[n] ")(@.*)?$" }

BEGIN { words = split(chain, word, " ") }

$1 == walk {
	for (first = 3; first <= NF && !is(first, 1); first++)
		;
	if (first > NF)
		next
	all++
	if (follows(first, 1))
		right++
	else
		example = $0
}

END {
	printf "# %d of %d stacks have: %s\n", right, all, chain
	if (all >= 20 && 100 * right >= (least ? least : 99) * all)
		exit
	if (example)
		print "one that does not: " example
	exit 1
}
