# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Read the table of suites.

suites=()
declare -A linux_of arch_of kernel_of tier_of needs_of command_of

# A backslash continues a row.
# shellcheck disable=SC2162
while read name arch kernel tier needs command; do
	[[ $name && $name != '#'* ]] || continue
	suites+=("$name")
	linux_of[$name]=6.12
	[[ $name != mainline* ]] || linux_of[$name]=mainline
	arch_of[$name]=$arch kernel_of[$name]=$kernel tier_of[$name]=$tier
	needs_of[$name]=$needs command_of[$name]=$command
done <"$HARNESS/suites/table"
