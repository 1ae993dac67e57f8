#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The long soaks of both walks: on one emulated thread, and then with the CPUs truly in parallel.
. "$(dirname "$0")/../lib/common.sh"

samples=${SAMPLES:-1000000}
seed=${SEED:-$RANDOM}
[[ $samples$seed =~ ^[0-9]+$ ]] || die "SAMPLES and SEED must be numbers"
export NAME=soak TIMEOUT=${TIMEOUT:-$((600 + samples / 100))}

# QEMU's own crash: an int3 where the code, as the kernel prints it, has none.
emulator_crashed() {
	grep -aq 'Oops: int3' "$1" && grep -am1 'Code:' "$1" | grep -qvE '(cc <|<cc>)'
}

# On arm64, the PMU's overflows are ordinary interrupts in one run, and NMIs in another.
interrupts=('')
[[ $ARCH != arm64 ]] || interrupts=(irqchip.gicv3_pseudo_nmi={0,1})

for accel in ${ACCEL:-tcg mttcg}; do
	for kind in "${interrupts[@]}"; do
		say "== Soaking with ACCEL=$accel SEED=$seed $kind"
		ACCEL=$accel BOOT="maxcpus=1 $kind ${BOOT:-}" "$HARNESS/commands/run.sh" \
			"harness/guest/soak.sh $samples $seed" && continue
		if [[ $accel = mttcg ]] && emulator_crashed "$BUILD/log/console-soak.log"; then
			die "QEMU's parallel emulation crashed on patched text, as it does on any kernel"
		fi
		exit 1
	done
done
