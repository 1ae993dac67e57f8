/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SPOOL_H
#define __PERF_SPOOL_H

#include <linux/types.h>
#include <stddef.h>

/* A spool that holds no more than half of this needs no file. */
#define SPOOL_MEMORY	(4 << 20)

/**
 * struct spool - a queue of bytes that moves to a temporary file when it grows
 * @head: the position of the oldest byte that is still wanted; the user moves it
 * @tail: the position after the newest
 * @in_memory: the position of @memory's first byte; older ones are in the file
 * @in_file: the position of the file's first byte
 * @memory: the newest bytes
 * @fd: the file, or -1
 *
 * Positions only grow. What one spool__append() added is never split.
 */
struct spool {
	u64	head;
	u64	tail;
	u64	in_memory;
	u64	in_file;
	char	*memory;
	int	fd;
};

void spool__init(struct spool *spool);
void spool__exit(struct spool *spool);
int spool__reserve(struct spool *spool, size_t size);
int spool__append(struct spool *spool, const void *first, size_t first_size,
		  const void *second, size_t second_size);
int spool__read(struct spool *spool, u64 pos, void *data, size_t size);
int spool__write(struct spool *spool, u64 pos, const void *data, size_t size);

#endif /* __PERF_SPOOL_H */
