# SPDX-License-Identifier: GPL-2.0
#
# The rules for generated code:
#
#	dir/on_demand [-l] MISSING WRONG FILE
#	dir/fuzz_generated CORPUS

all: $(OUTPUT)/on_demand $(OUTPUT)/fuzz_generated

ON_DEMAND := $(UNWIND)/compile/derive/effect.c $(wildcard $(UNWIND)/compile/on_demand/*.[ch])

$(OUTPUT)/on_demand: on_demand.c $(ON_DEMAND) $(DEPENDENCIES)
	$(CC) $(CFLAGS) $(filter %.c %.o,$^) -o $@

$(OUTPUT)/fuzz_generated: fuzz_generated.c $(ON_DEMAND) $(DEPENDENCIES)
	$(CLANG) $(CFLAGS) $(SANITIZE) $(filter %.c %.o,$^) -o $@
