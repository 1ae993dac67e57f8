# SPDX-License-Identifier: GPL-2.0

FILES += bench

define bench_rules
$(OUTPUT)/obj/chain.o: chain.S
	@mkdir -p $(@D)
	$(call msg,AS,,$@)
	$(Q)$(CC) -c $< -o $@

$(OUTPUT)/bench: $(OUTPUT)/obj/chain.o $(call objects,64,bench.c $(LIBRARY))
	$(call link,-static)
endef
RULES += bench_rules
