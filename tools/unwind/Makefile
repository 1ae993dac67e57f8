# SPDX-License-Identifier: GPL-2.0
# unwind-stacks needs libdw. unwind-why is a script.

OUTPUT ?= .
prefix ?= /usr/local
CFLAGS += -O2 -Wall -Wextra -Wno-unused-parameter -D_GNU_SOURCE
# The C++ library has the demangler.
LDLIBS += -ldw -l:libstdc++.so.6

$(OUTPUT)/unwind-stacks: unwind-stacks.c
	$(CC) $(CFLAGS) $(LDFLAGS) $< $(LDLIBS) -o $@

install: $(OUTPUT)/unwind-stacks
	install -D -t $(DESTDIR)$(prefix)/bin $< unwind-why

clean:
	$(RM) $(OUTPUT)/unwind-stacks

.PHONY: install clean
