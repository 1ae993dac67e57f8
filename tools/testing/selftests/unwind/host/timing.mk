# SPDX-License-Identifier: GPL-2.0
# make OUTPUT=dir dir/timing

WALKER := $(addprefix $(UNWIND)/,walk.c walk_tables.c tables/rule_cache.c)
EMPTY := $(patsubst %,linux/%.h,fs hash jiffies log2 mm_types mutex nospec sched seqlock sysctl \
		uaccess vmalloc) asm/barrier.h asm/unwind_user.h

$(OUTPUT)/timing: timing.c ../chain.S $(WALKER) $(DEPENDENCIES)
	touch $(addprefix $(INCLUDE)/,$(EMPTY))
	$(CC) -c ../chain.S -o $@-chain.o
	$(CC) $(CFLAGS) -include walker_shim.h -fPIE -pie $(filter %.c,$^) $@-chain.o -ldl -o $@
