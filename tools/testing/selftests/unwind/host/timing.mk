# SPDX-License-Identifier: GPL-2.0
# make OUTPUT=dir dir/timing

WALKER := $(addprefix $(UNWIND)/walk/,fast.c step.c walk.c)
EMPTY := $(patsubst %,linux/%.h,file fs jiffies list nospec page_peek percpu refcount \
		rhashtable-types sched sched/signal uaccess uidgid vma_peek) \
	asm/unwind_walk.h

$(OUTPUT)/timing: timing.c ../chain.S $(WALKER) $(DEPENDENCIES)
	mkdir -p $(INCLUDE)/linux/sched
	touch $(addprefix $(INCLUDE)/,$(EMPTY))
	$(CC) -c ../chain.S -o $@-chain.o
	$(CC) $(CFLAGS) -include walker_shim.h -fPIE -pie $(filter %.c %.o,$^) $@-chain.o -ldl -o $@
