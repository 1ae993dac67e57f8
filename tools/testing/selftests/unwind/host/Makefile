# SPDX-License-Identifier: GPL-2.0
#
# The kernel's table parsers, unchanged, as programs for the host:
#
#	make OUTPUT=dir
#	readelf --debug-dump=frames-interp FILE | dir/compare eh_frame FILE
#	objdump --sframe FILE | dir/compare sframe FILE
#	dir/fuzz_eh_frame CORPUS; dir/fuzz_sframe CORPUS

OUTPUT ?= .
CLANG ?= clang
TOP := ../../../../..
UNWIND := $(TOP)/kernel/unwind
INCLUDE := $(OUTPUT)/include

PARSERS := $(addprefix $(UNWIND)/,elf.c sframe.c eh_frame.c eh_frame_row.c) memory_image.c
REAL_HEADERS := $(TOP)/include/linux/unwind_user_types.h \
		$(wildcard $(TOP)/arch/x86/include/asm/unwind_user_*.h)
DEPENDENCIES := $(PARSERS) $(wildcard *.h $(UNWIND)/*.h) $(INCLUDE)/made
CFLAGS += -O2 -g -Wall -Werror -D_GNU_SOURCE -include shim.h -I$(INCLUDE) -I$(UNWIND)
SANITIZE := -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all

all: $(addprefix $(OUTPUT)/,compare fuzz_eh_frame fuzz_sframe)

# shim.h stands in for the kernel's other headers, so those are empty.
$(INCLUDE)/made: $(REAL_HEADERS)
	mkdir -p $(INCLUDE)/linux $(INCLUDE)/asm
	cp $< $(INCLUDE)/linux
	cp $(filter-out $<,$^) $(INCLUDE)/asm
	touch $(patsubst %,$(INCLUDE)/linux/%.h,bitops compiler minmax string) $@

$(OUTPUT)/compare: compare.c $(DEPENDENCIES)
	$(CC) $(CFLAGS) $(filter %.c,$^) -o $@

$(OUTPUT)/fuzz_%: fuzz.c $(DEPENDENCIES)
	$(CLANG) $(CFLAGS) $(SANITIZE) -DFUZZ_$* $(filter %.c,$^) -o $@

-include timing.mk

.PHONY: all
