// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "debug.h"
#include "spool.h"

/**
 * spool__init - make an empty spool, which holds no memory yet
 * @spool: the spool
 */
void spool__init(struct spool *spool)
{
	*spool = (struct spool) { .fd = -1 };
}

/**
 * spool__exit - free a spool's memory and file
 * @spool: the spool
 */
void spool__exit(struct spool *spool)
{
	free(spool->memory);
	if (spool->fd >= 0)
		close(spool->fd);
}

static const char *spool_dir(void)
{
	const char *dir = getenv("TMPDIR");

	/* /tmp is often a tmpfs, which would not save memory. */
	return dir && *dir ? dir : "/var/tmp";
}

static int file_error(void)
{
	int err = errno ?: EIO;

	pr_err("Cannot hold events back in a temporary file in %s: %s. Set TMPDIR.\n",
	       spool_dir(), strerror(err));
	return -err;
}

static int file_write(struct spool *spool, u64 pos, const char *data, size_t size)
{
	while (size) {
		ssize_t done = pwrite(spool->fd, data, size, pos - spool->in_file);

		if (done <= 0)
			return file_error();
		pos += done;
		data += done;
		size -= done;
	}
	return 0;
}

static int make_room(struct spool *spool)
{
	char path[PATH_MAX];
	int err;

	if (spool->head >= spool->in_memory) {
		memmove(spool->memory, spool->memory + (spool->head - spool->in_memory),
			spool->tail - spool->head);
		spool->in_memory = spool->head;
		spool->in_file = spool->head;
		if (spool->tail - spool->head <= SPOOL_MEMORY / 2)
			return 0;
	}

	if (spool->fd < 0) {
		snprintf(path, sizeof(path), "%s/perf-spool-XXXXXX", spool_dir());
		spool->fd = mkostemp(path, O_CLOEXEC);
		if (spool->fd < 0)
			return file_error();
		unlink(path);
	}
	/* Giving disk space back is optional. */
	if (spool->head > spool->in_file &&
	    fallocate(spool->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
		      spool->head - spool->in_file))
		pr_debug("The spool's file cannot shrink: %s\n", strerror(errno));

	err = file_write(spool, spool->in_memory, spool->memory, spool->tail - spool->in_memory);
	if (!err)
		spool->in_memory = spool->tail;
	return err;
}

/**
 * spool__reserve - make sure that appending cannot fail
 * @spool: the spool
 * @size: for how many bytes, up to a megabyte
 *
 * Return: 0, or a negative errno. The spool is then as it was.
 */
int spool__reserve(struct spool *spool, size_t size)
{
	if (!spool->memory)
		spool->memory = malloc(SPOOL_MEMORY);
	if (!spool->memory)
		return -ENOMEM;

	if (spool->head == spool->tail) {
		spool->in_memory = spool->tail;
		spool->in_file = spool->tail;
	}
	return spool->tail - spool->in_memory + size > SPOOL_MEMORY ? make_room(spool) : 0;
}

/**
 * spool__append - add two pieces, of no more than a megabyte together
 * @spool: the spool
 * @first: one piece
 * @first_size: its size
 * @second: the one to follow it
 * @second_size: its size
 *
 * Return: 0, or a negative errno.
 */
int spool__append(struct spool *spool, const void *first, size_t first_size,
		  const void *second, size_t second_size)
{
	int err = spool__reserve(spool, first_size + second_size);
	char *to;

	if (err)
		return err;
	to = spool->memory + (spool->tail - spool->in_memory);
	memcpy(to, first, first_size);
	memcpy(to + first_size, second, second_size);
	spool->tail += first_size + second_size;
	return 0;
}

/**
 * spool__read - copy out a part of what one spool__append() added
 * @spool: the spool
 * @pos: where, at or after the head
 * @data: where to
 * @size: how much
 *
 * Return: 0, or a negative errno.
 */
int spool__read(struct spool *spool, u64 pos, void *data, size_t size)
{
	if (pos >= spool->in_memory)
		memcpy(data, spool->memory + (pos - spool->in_memory), size);
	else if (pread(spool->fd, data, size, pos - spool->in_file) != (ssize_t)size)
		return file_error();
	return 0;
}

/**
 * spool__write - change a part of what one spool__append() added
 * @spool: the spool
 * @pos: where, at or after the head
 * @data: the new bytes
 * @size: how many
 *
 * Return: 0, or a negative errno.
 */
int spool__write(struct spool *spool, u64 pos, const void *data, size_t size)
{
	if (pos < spool->in_memory)
		return file_write(spool, pos, data, size);
	memcpy(spool->memory + (pos - spool->in_memory), data, size);
	return 0;
}
