# SPDX-License-Identifier: GPL-2.0
#
# The kernel's table parsers and compiler, built unchanged for the host:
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

PARSERS := $(patsubst %,$(UNWIND)/tables/%.c,cfi compile eh_frame elf image plt rows sframe)
PARSERS += memory_image.c
LINUX_HEADERS := $(addprefix $(TOP)/include/linux/unwind_user_,abi.h types.h)
ASM_HEADERS := $(wildcard $(TOP)/arch/x86/include/asm/unwind_user_*.h)
DEPENDENCIES := $(PARSERS) $(wildcard *.h $(UNWIND)/*.h $(UNWIND)/tables/*.h) $(INCLUDE)/made
CFLAGS += -O2 -g -Wall -Werror -D_GNU_SOURCE -include shim.h -I$(INCLUDE) -iquote $(UNWIND)
SANITIZE := -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all

all: $(addprefix $(OUTPUT)/,compare fuzz_eh_frame fuzz_sframe)

# shim.h replaces the kernel's other headers, so those are empty files.
$(INCLUDE)/made: $(LINUX_HEADERS) $(ASM_HEADERS) Makefile
	mkdir -p $(INCLUDE)/linux $(INCLUDE)/asm
	cp $(LINUX_HEADERS) $(INCLUDE)/linux
	cp $(ASM_HEADERS) $(INCLUDE)/asm
	touch $(patsubst %,$(INCLUDE)/linux/%.h,bitops compiler log2 math minmax string unaligned) $@

$(OUTPUT)/compare: compare.c $(DEPENDENCIES)
	$(CC) $(CFLAGS) $(filter %.c,$^) -o $@

$(OUTPUT)/fuzz_%: fuzz.c $(DEPENDENCIES)
	$(CLANG) $(CFLAGS) $(SANITIZE) -DFUZZ_$* $(filter %.c,$^) -o $@

-include timing.mk

.PHONY: all
