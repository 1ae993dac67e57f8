/* SPDX-License-Identifier: GPL-2.0 */
/* Memory that is never freed, because the judge reads one recording and exits. */
#ifndef JUDGE_UTIL_H
#define JUDGE_UTIL_H

#include <err.h>
#include <stdlib.h>

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))

static inline void *zalloc(size_t size)
{
	void *memory = calloc(1, size ?: 1);

	if (!memory)
		err(2, "cannot allocate %zu bytes", size);
	return memory;
}

/* Make room for one more element in an array that has @nr, and that only this has allocated. */
static inline void *grow(void *array, size_t nr, size_t size)
{
	if (nr & (nr - 1))
		return array;
	array = reallocarray(array, nr ? 2 * nr : 1, size);
	if (!array)
		err(2, "cannot enlarge an array");
	return array;
}

static inline int compare(unsigned long a, unsigned long b)
{
	return (a > b) - (a < b);
}

#endif /* JUDGE_UTIL_H */
