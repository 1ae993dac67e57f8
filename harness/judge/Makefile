# SPDX-License-Identifier: GPL-2.0
# The judge and its tools, in the directory OUTPUT. build/judge.sh runs this.

SELFTESTS := ../../tools/testing/selftests/unwind
CFLAGS := -O2 -g -Wall -Werror -fno-strict-aliasing -D_GNU_SOURCE -iquote $(SELFTESTS)
OBJECTS := evidence file hotspot judge list main process recording report symbols truth

all: $(addprefix $(OUTPUT)/,judge record hide_tables forge)

$(OUTPUT)/%.o: %.c $(wildcard *.h) $(SELFTESTS)/verdict.h
	$(CC) $(CFLAGS) -c -o $@ $<

$(OUTPUT)/judge: $(OBJECTS:%=$(OUTPUT)/%.o)
	$(CC) -o $@ $^ -ldw -lelf

$(OUTPUT)/record $(OUTPUT)/forge: %: %.o $(OUTPUT)/writer.o
	$(CC) -o $@ $^

$(OUTPUT)/hide_tables: %: %.o
	$(CC) -o $@ $<
