# SPDX-License-Identifier: GPL-2.0
# unwind-stacks needs libdw. unwind-why and unwind-check are scripts. The latter runs two programs
# of the selftests, which are built for one PAGE_SIZE.

OUTPUT ?= .
prefix ?= /usr/local
CFLAGS += -O2 -Wall -Wextra -Wno-unused-parameter -D_GNU_SOURCE
# The C++ library has the demangler.
LDLIBS += -ldw -l:libstdc++.so.6

check-output := $(abspath $(OUTPUT))/check
check-programs := $(check-output)/bench $(check-output)/known_stacks

all: $(OUTPUT)/unwind-stacks check-programs

$(OUTPUT)/unwind-stacks: unwind-stacks.c
	$(CC) $(CFLAGS) $(LDFLAGS) $< $(LDLIBS) -o $@

check-programs:
	mkdir -p $(check-output)
	$(MAKE) -C ../testing/selftests/unwind OUTPUT=$(check-output) \
		KHDR_INCLUDES="-isystem $(abspath ../include/uapi)" $(check-programs)

install: all
	install -D -t $(DESTDIR)$(prefix)/bin $(OUTPUT)/unwind-stacks unwind-why unwind-check
	install -D -t $(DESTDIR)$(prefix)/libexec/unwind-check $(check-programs)

clean:
	$(RM) -r $(OUTPUT)/unwind-stacks $(check-output)

.PHONY: all check-programs install clean
