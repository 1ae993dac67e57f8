# SPDX-License-Identifier: GPL-2.0

CFLAGS += -O2 -g -Wall -D_FILE_OFFSET_BITS=64 $(KHDR_INCLUDES)
LDLIBS += -lpthread
OBJCOPY ?= $(CROSS_COMPILE)objcopy

# The tests check the frames of their own functions, so those must all be there.
FRAME_POINTERS := -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer -fno-shrink-wrap

LIBRARY := stack.c util.c ring.c recording.c
TESTS := failslab_test memory_test moments_test perf_test stacks_test soak

# Each later part of the feature brings its tests in a file of its own.
include $(sort $(wildcard *.mk))

ifeq ($(shell uname -m),x86_64)
TEST_GEN_PROGS += $(TESTS) $(TESTS_EXTRA)
TEST_GEN_FILES += $(FILES)
ifeq ($(shell ../x86/check_cc.sh "$(or $(CC),cc)" ../x86/trivial_32bit_program.c -m32),1)
TEST_GEN_PROGS += $(addsuffix _32,moments_test perf_test stacks_test)
endif
endif

OVERRIDE_TARGETS := 1
include ../lib.mk

HEADERS := $(wildcard *.h)

# $(call variant,NAME,FLAGS): a way to compile, whose objects go in a directory of that name.
define variant
$$(OUTPUT)/obj/$(1)/%.o: %.c $$(HEADERS)
	@mkdir -p $$(@D)
	$$(call msg,CC,$(1),$$@)
	$$(Q)$$(CC) $$(CFLAGS) $(2) -c $$< -o $$@
endef
objects = $(patsubst %.c,$(OUTPUT)/obj/$(1)/%.o,$(2))

# $(call link,FLAGS)
define link
	$(call msg,LINK,,$@)
	$(Q)$(CC) $(LDFLAGS) $(1) $(filter %.o,$^) $(LDLIBS) -o $@
endef

$(eval $(call variant,64,$(FRAME_POINTERS)))
$(eval $(call variant,32,$(FRAME_POINTERS) -m32))

$(addprefix $(OUTPUT)/,$(TESTS)): $(OUTPUT)/%: $(OUTPUT)/obj/64/%.o \
					      $(call objects,64,$(LIBRARY))
	$(call link,$(LINK_$*))

$(OUTPUT)/%_32: $(OUTPUT)/obj/32/%.o $(call objects,32,$(LIBRARY))
	$(call link,-m32)

# Its workers exec it, and must find their functions at the same addresses.
LINK_soak := -static

$(foreach part,$(RULES),$(eval $(value $(part))))

EXTRA_CLEAN += $(OUTPUT)/obj
.SECONDARY:
