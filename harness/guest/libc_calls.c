// SPDX-License-Identifier: GPL-2.0
/* Call many parts of the C library for ever. Linked with musl, they have no unwind tables. */
#include <math.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define COUNT	32

static int compare(const void *a, const void *b)
{
	return strcmp(*(char * const *)a, *(char * const *)b);
}

static char *make_line(void)
{
	char line[200], date[40];
	time_t time = rand();

	strftime(date, sizeof(date), "%F %a %T", gmtime(&time));
	snprintf(line, sizeof(line), "%d %g %#x %-30s", rand() % 1000, pow(rand(), 0.3), rand(),
		 date);
	return strdup(line);
}

static void use_line(char *line, const regex_t *weekend)
{
	size_t length = strlen(line);
	char *twice = calloc(2, length + 1), *word;
	double real;
	int number;

	if (!twice || sscanf(line, "%d %lf", &number, &real) != 2)
		abort();
	strcat(memcpy(twice, line, length), line);
	memmove(twice, twice + 3, length);
	printf("%5d %.3e %d %s\n", number, real, regexec(weekend, line + length - 30, 0, NULL, 0),
	       strstr(twice, "0x"));
	for (word = strtok(twice, " "); word; word = strtok(NULL, " "))
		printf("%lu\n", strtoul(word, NULL, 0));
	free(realloc(twice, 1 + rand() % 4000));
}

int main(void)
{
	char *lines[COUNT];
	regex_t weekend;

	if (regcomp(&weekend, "S(at|un)", REG_EXTENDED | REG_NOSUB))
		return 1;
	for (;;) {
		for (int i = 0; i < COUNT; i++)
			lines[i] = make_line();
		qsort(lines, COUNT, sizeof(*lines), compare);
		for (int i = 0; i < COUNT; i++) {
			if (i % 4 == 0)
				use_line(lines[i], &weekend);
			free(lines[i]);
		}
	}
}
