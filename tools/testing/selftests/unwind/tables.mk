# SPDX-License-Identifier: GPL-2.0
#
# tables_test is built without frame pointers, once for each way of linking.
# SFRAME2_BINUTILS and SFRAME3_BINUTILS name directories with an as and an ld
# that emit those versions; without them, those programs are not built.

CFLAGS += -DHAVE_TABLES
TESTS += files_test
LDLIBS += -ldl

LINKS := pie nopie static stripped 32 static32 gold lld sframe1
LINKS += $(if $(SFRAME2_BINUTILS),sframe2) $(if $(SFRAME3_BINUTILS),sframe3)
TESTS_EXTRA += $(addprefix tables_test_,$(LINKS))

PLUGINS := small big fp
FILES += $(PLUGINS:%=plugin_%.so)

LINK_nopie := -no-pie
LINK_static := -static
LINK_stripped := -s
LINK_32 := -m32
LINK_static32 := -m32 -static
LINK_gold := -fuse-ld=gold
LINK_lld := -fuse-ld=lld
LINK_sframe2 := -B$(SFRAME2_BINUTILS) -fno-use-linker-plugin -Wl,--no-eh-frame-hdr
LINK_sframe3 := -B$(SFRAME3_BINUTILS) -fno-use-linker-plugin -Wl,--no-eh-frame-hdr

# With no index and no name, the program's own .eh_frame cannot be found.
AFTER_sframe2 = $(OBJCOPY) --rename-section .eh_frame=.hidden $@
AFTER_sframe3 = $(AFTER_sframe2)

define tables_rules
OMIT := -fomit-frame-pointer -fasynchronous-unwind-tables
OMITTING := tables_test.c stack.c

$(eval $(call variant,omit,$(OMIT)))
$(eval $(call variant,omit32,$(OMIT) -m32))
$(eval $(call variant,sframe1,$(OMIT) -Xassembler --gsframe))
$(eval $(call variant,sframe2,$(OMIT) -B$(SFRAME2_BINUTILS) -Xassembler --gsframe -DSFRAME=2))
$(eval $(call variant,sframe3,$(OMIT) -B$(SFRAME3_BINUTILS) -Xassembler --gsframe -DSFRAME=3))

# The rest of the library keeps its frame pointers and has no SFrame: a mixed link.
own_objects = $(if $(filter sframe%,$(1)),$(1),omit$(findstring 32,$(1)))
$(foreach link,$(LINKS),$(eval $(OUTPUT)/tables_test_$(link): \
	$(call objects,$(call own_objects,$(link)),$(OMITTING)) \
	$(call objects,$(or $(findstring 32,$(link)),64),$(filter-out $(OMITTING),$(LIBRARY)))))

$(addprefix $(OUTPUT)/tables_test_,$(LINKS)): $(OUTPUT)/tables_test_%:
	$(call link,$(LINK_$*))
	$(Q)$(AFTER_$*)

PLUGIN_small := $(OMIT) -DPADDING=200
PLUGIN_big := $(OMIT) -DPADDING=3000
PLUGIN_fp := $(FRAME_POINTERS) -DPADDING=200
$(OUTPUT)/plugin_%.so: plugin.c
	$(call msg,CC,,$@)
	$(Q)$(CC) -O2 -Wall -fPIC -shared -nostdlib -fno-stack-protector $(PLUGIN_$*) $< -o $@
endef
RULES += tables_rules
