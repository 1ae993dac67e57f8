// SPDX-License-Identifier: GPL-2.0
/* Files are read as their file system wants: with its revalidation, and beside its readers. */
#include "synthetic.h"

/* Without heuristics, only the table gives the caller. */
BOTH_WALKS_FIXTURE(remote, (void)0);

/**
 * struct remote_file - a library on a server that revalidates, as an NFS client does
 * @lib: the contents that the server has once the file has been overwritten
 * @server: the server. It starts with the same code, but with no FDE.
 * @fd: the file, all of whose pages are cached
 */
struct remote_file {
	struct synthetic	*lib;
	struct server		*server;
	int			fd;
};

static struct remote_file cache_old_version(void)
{
	struct synthetic *old = BUILD(CHUNK);
	struct remote_file file = { BUILD(CHUNK), server_of(old, RESPOND) };

	memset(old->bytes + old->entries, 0, old->size - old->entries);
	file.server->revalidate = true;
	file.fd = open_from(file.server);
	if (read(file.fd, malloc(old->size), old->size) != old->size)
		fail("cannot read the file");
	return file;
}

/*
 * NFS takes the new ctime at once, and drops the old pages at the next read(). FUSE drops
 * them when it sees a new mtime, so the server holds that back for one stat().
 */
static void overwrite(struct remote_file *file, bool with_stat)
{
	struct stat status;

	file->server->plugin.bytes = file->lib->bytes;
	file->server->ctime = 1000;
	if (with_stat && (fstat(file->fd, &status) || status.st_ctime != 1000))
		fail("the client has not taken the new ctime");
	file->server->mtime = 1000;
}

/* Map the file for as long as it takes to sample below it, which has it compiled. */
static bool is_whole_through(struct recording *r, const struct remote_file *file)
{
	char *code = map_code(file->fd, file->lib);
	bool whole = whole_by_the_second(r, &code, 1);

	munmap(code, file->lib->text);
	return whole;
}

TEST_F(remote, old_pages_under_a_new_ctime)
{
	struct remote_file file;

	NEEDS_FUSE();
	file = cache_old_version();
	start_sampling(&self->r, variant->immediate);
	ASSERT_FALSE(is_whole_through(&self->r, &file));

	overwrite(&file, true);
	EXPECT_TRUE(whole_in(&self->r, map_code(file.fd, file.lib)));
	kill_and_wait(file.server->pid);
}

/* The client learns of the change only through the read for the table. */
TEST_F(remote, old_pages_that_nobody_has_revalidated)
{
	struct remote_file file;
	char *code;

	NEEDS_FUSE();
	file = cache_old_version();
	overwrite(&file, false);
	start_sampling(&self->r, variant->immediate);
	code = map_code(file.fd, file.lib);
	EXPECT_TRUE(whole_by_the_second(&self->r, &code, 1));
	kill_and_wait(file.server->pid);
}

/* FUSE drops the old pages when the file is opened again. No attribute need have changed. */
TEST_F(remote, new_contents_under_the_old_ctime)
{
	struct remote_file file;

	NEEDS_FUSE();
	file = cache_old_version();
	start_sampling(&self->r, variant->immediate);
	ASSERT_FALSE(is_whole_through(&self->r, &file));

	file.server->plugin.bytes = file.lib->bytes;
	file.fd = open(text("/proc/self/fd/%d", file.fd), O_RDONLY);
	EXPECT_TRUE(whole_in(&self->r, map_code(file.fd, file.lib)));
	kill_and_wait(file.server->pid);
}

/* The file system's own read path leaves nothing in the page cache. */
TEST_F(remote, file_that_is_read_directly)
{
	struct synthetic *lib = BUILD(CHUNK);
	struct server *s = server_of(lib, RESPOND);
	int fd;

	NEEDS_FUSE();
	s->uncached = true;
	fd = open_from(s);
	start_sampling(&self->r, variant->immediate);
	EXPECT_TRUE(whole_in(&self->r, map_code(fd, lib)));
	kill_and_wait(s->pid);
}

/*
 * XFS and 9p hold i_rwsem shared during a read(), so run this from one of those. The reader
 * is stuck in the fault on its buffer, which is a page of a server that stalls.
 */
TEST_F(remote, file_that_another_task_is_reading)
{
	const char *path = strdup(beside_program("plugin_big.so"));
	struct server *s = new_server("fp", STALL);
	struct plugin p = load("big");
	long long misses;
	through_t through;
	char *buffer;
	pid_t reader;

	NEEDS_FUSE();
	buffer = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE, open_from(s), 16 * PAGE);
	reader = fork();
	if (!reader)
		_exit(read(open(path, O_RDONLY), buffer, PAGE) != PAGE);
	wait_for_delay(s);

	drop_tables();
	through = map_plugin(path, &p, NULL);
	start_sampling(&self->r, variant->immediate);
	for (int round = 0; round < 2; round++) {
		misses = counter("table_misses") + counter("immediate_misses");
		descend(10, call_plugin, through);
		asm volatile("" : "+r"(round));
	}
	EXPECT_EQ(misses, counter("table_misses") + counter("immediate_misses"));
	STOP(&self->r);
	EXPECT_EQ(2, count_with(&self->r, 0, 1, noted));
	__atomic_store_n(&s->manner, RESPOND, __ATOMIC_RELAXED);
	EXPECT_EQ(0, wait_for(reader));
	kill_and_wait(s->pid);
}

TEST_HARNESS_MAIN
