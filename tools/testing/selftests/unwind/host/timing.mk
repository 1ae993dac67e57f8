# SPDX-License-Identifier: GPL-2.0
# make OUTPUT=dir dir/timing

WALKER := $(addprefix $(UNWIND)/,walk.c walk_fast.c walk_tables.c)
EMPTY := $(patsubst %,linux/%.h,fs jiffies list nospec page_peek rhashtable-types sched sysctl \
		uaccess uidgid vma_peek) asm/unwind_user.h

$(OUTPUT)/timing: timing.c ../chain.S $(WALKER) $(DEPENDENCIES)
	touch $(addprefix $(INCLUDE)/,$(EMPTY))
	$(CC) -c ../chain.S -o $@-chain.o
	$(CC) $(CFLAGS) -include walker_shim.h -fPIE -pie $(filter %.c %.o,$^) $@-chain.o -ldl -o $@
