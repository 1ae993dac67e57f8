#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# On the host: the litmus tests, with the herd7 of a Debian suite that has one.
. "$(dirname "$0")/../lib/common.sh"
. "$HARNESS/lib/debian.sh"

dir=$OUTPUT/herd
if [[ ! -x $dir/bin/herd7 ]]; then
	"$HARNESS/build/deps.sh" unpack
	mkdir -p "$dir/bin"
	step herd "Fetching herd7" extract "$dir/root" herdtools7 forky
	wrap "$dir/root" "herd7 -set-libdir $(dirname "$(find "$dir/root" -name stdlib.cat)")" \
		"$dir/bin/herd7"
fi
PATH=$dir/bin:$PATH "$TREE/$SELFTESTS/model/litmus/check.sh"
