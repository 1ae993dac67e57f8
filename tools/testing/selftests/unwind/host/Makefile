# SPDX-License-Identifier: GPL-2.0
#
# The kernel's table parsers and compiler, built unchanged for the host:
#
#	make OUTPUT=dir [ARCH=arm64]
#	readelf --debug-dump=frames-interp FILE | dir/compare eh_frame FILE
#	objdump --sframe FILE | dir/compare sframe FILE
#	dir/formats
#	dir/derived [-l] [-m MISSING] [-w WRONG] FILE
#	dir/fuzz_eh_frame CORPUS; dir/fuzz_sframe CORPUS
#	make OUTPUT=dir dir/compile_bench; dir/compile_bench [-i] FILE...

ARCH ?= x86
OUTPUT ?= .
CLANG ?= clang
TOP := ../../../../..
UNWIND := $(TOP)/kernel/unwind
INCLUDE := $(OUTPUT)/include

PARSERS := $(patsubst %,$(UNWIND)/compile/%.c,cfi compile eh_frame elf image plt rows sframe)
PARSERS += memory_image.c
PROGRAMS := compare formats fuzz_eh_frame fuzz_sframe
ifeq ($(ARCH),$(if $(wildcard $(UNWIND)/compile/derive),x86))
PARSERS += $(wildcard $(UNWIND)/compile/derive/*.c) $(OUTPUT)/insn.o $(OUTPUT)/inat.o
PROGRAMS += derived
else
CFLAGS += -DWITHOUT_DERIVED_TABLES
endif
X86 := $(TOP)/tools/arch/x86
LINUX_HEADERS := $(wildcard $(addprefix $(TOP)/include/linux/unwind_,user_*.h walk.h))
ASM_HEADERS := $(wildcard $(TOP)/arch/$(ARCH)/include/asm/unwind_user_*.h)
DECODER_HEADERS_x86 := $(addprefix $(X86)/include/asm/,inat.h inat_types.h insn.h)
DECODER_HEADERS_arm64 := $(addprefix $(TOP)/arch/arm64/include/asm/,brk-imm.h insn.h insn-def.h)
EMPTY_HEADERS := bitops build_bug compiler log2 math minmax slab string unaligned unwind_user
DEPENDENCIES := $(PARSERS) $(wildcard *.h $(UNWIND)/*.h $(UNWIND)/compile/*.h) $(INCLUDE)/made
DEPENDENCIES += $(wildcard $(UNWIND)/compile/derive/*.h)
CFLAGS += -O2 -g -Wall -Werror -D_GNU_SOURCE -include shim.h -I$(INCLUDE) -iquote $(UNWIND)
SANITIZE := -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all

all: $(addprefix $(OUTPUT)/,$(PROGRAMS))

# shim.h replaces the kernel's other headers, so those are empty files.
$(INCLUDE)/made: $(LINUX_HEADERS) $(ASM_HEADERS) Makefile
	mkdir -p $(INCLUDE)/linux $(INCLUDE)/asm
	cp $(LINUX_HEADERS) $(INCLUDE)/linux
	cp $(ASM_HEADERS) $(DECODER_HEADERS_$(ARCH)) $(INCLUDE)/asm
	touch $(patsubst %,$(INCLUDE)/linux/%.h,$(EMPTY_HEADERS)) $@

$(OUTPUT)/inat-tables.c: $(X86)/tools/gen-insn-attr-x86.awk $(X86)/lib/x86-opcode-map.txt
	awk -f $^ >$@

$(OUTPUT)/%.o: $(X86)/lib/%.c $(OUTPUT)/inat-tables.c
	$(CC) -O2 -I$(X86)/../../include -iquote $(OUTPUT) -c $< -o $@

$(OUTPUT)/compare $(OUTPUT)/derived $(OUTPUT)/formats: $(OUTPUT)/%: %.c $(DEPENDENCIES)
	$(CC) $(CFLAGS) $(filter %.c %.o,$^) -o $@

$(OUTPUT)/fuzz_%: fuzz.c $(DEPENDENCIES)
	$(CLANG) $(CFLAGS) $(SANITIZE) -DFUZZ_$* $(filter %.c %.o,$^) -o $@

# This needs libdw, and is not built by default. The flags are those of the kernel that cost time.
BENCH_CFLAGS := -fno-strict-aliasing -fno-strict-overflow -fno-delete-null-pointer-checks
BENCH_CFLAGS += -fno-omit-frame-pointer -fconserve-stack -fno-jump-tables -fno-PIE -no-pie
$(OUTPUT)/compile_bench: compile_bench.c $(DEPENDENCIES)
	$(CC) $(CFLAGS) $(BENCH_CFLAGS) -mgeneral-regs-only -r -o $@.o \
		$(filter-out memory_image.c,$(PARSERS))
	$(CC) $(CFLAGS) $(BENCH_CFLAGS) $< $@.o -ldw -lelf -o $@

-include generated.mk timing.mk

.PHONY: all
