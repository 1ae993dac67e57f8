// SPDX-License-Identifier: GPL-2.0
/* Tables in files that are mapped, unmapped, changed and corrupted. */
#include <pthread.h>
#include <sys/stat.h>

#include "fixture.h"
#include "ftrace.h"
#include "plugins.h"

RECORDING_FIXTURE(files)
RECORDING_VARIANT(files, perf, perf, true);
RECORDING_FIXTURE(both)
RECORDING_VARIANT(both, ftrace, ftrace, true);

TEST_F(both, ftrace_gets_the_same_stacks)
{
	EXPECT_WHOLE(dlsym(dlopen(beside_program("plugin_big.so"), RTLD_NOW), "through"));
}

TEST_F(files, another_library_at_the_same_address)
{
	void *small = dlopen(beside_program("plugin_small.so"), RTLD_NOW), *big;
	through_t first = dlsym(small, "through");

	EXPECT_WHOLE(first);
	self->r.tracer->close(&self->r);
	dlclose(small);
	big = dlopen(beside_program("plugin_big.so"), RTLD_NOW);
	ASSERT_EQ((void *)first, dlsym(big, "through"));
	EXPECT_WHOLE(first);
}

/* Nothing but the one mmap() comes between the two walks. */
TEST_F(files, mapped_over)
{
	struct plugin small = load("small"), big = load("big");
	char *first = strdup(beside_program("plugin_small.so"));
	char *second = strdup(beside_program("plugin_big.so"));
	char *base = (char *)map_plugin(first, &small, NULL) - small.function;

	ASSERT_EQ(small.function, big.function);
	RECORD(&self->r, { ON_ENTER(SYS_getppid) }, ONE_TASK);
	for (int round = 0; round < 4; round++) {
		descend(10, call_plugin, map_plugin(round % 2 ? second : first, &small, base));
		asm volatile("" : "+r"(round));
	}
	STOP(&self->r);
	EXPECT_TRUE(all_whole(&self->r, 4));
}

TEST_F(files, moved_and_forked)
{
	struct plugin small = load("small"), big = load("big");
	char *from = (char *)map_plugin(beside_program("plugin_small.so"), &small, NULL);
	char *to = (char *)map_plugin(beside_program("plugin_big.so"), &big, NULL);
	pid_t pid;

	EXPECT_WHOLE((void *)to);
	ASSERT_NE(MAP_FAILED, mremap(from - small.function, 2 * PAGE, 2 * PAGE,
				     MREMAP_MAYMOVE | MREMAP_FIXED, to - big.function));
	EXPECT_WHOLE((void *)to);
	pid = fork();
	if (!pid) {
		EXPECT_WHOLE(map_plugin(beside_program("plugin_big.so"), &big, to - big.function));
		_exit(0);
	}
	EXPECT_EQ(0, wait_for(pid));
	EXPECT_WHOLE((void *)to);
}

/* Drop the file at @path from the page cache. False if it stays. */
static bool evict(const char *path, const struct plugin *p)
{
	int fd = open(path, O_RDONLY);
	unsigned char cached = 1;
	char *whole;

	fsync(fd);
	posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
	whole = mmap(NULL, p->size, PROT_READ, MAP_SHARED, fd, 0);
	mincore(whole + p->tables / PAGE * PAGE, PAGE, &cached);
	munmap(whole, p->size);
	close(fd);
	return !(cached & 1);
}

/* Running it brings in no other page of the file. */
static through_t map_code_alone(const char *path, const struct plugin *p)
{
	through_t through = map_plugin(path, p, NULL);

	madvise((char *)through - p->function, 2 * PAGE, MADV_RANDOM);
	return through;
}

TEST_F(files, deleted_and_out_of_the_page_cache)
{
	struct plugin p = load("big");
	through_t through;

	write_plugin(temporary("so"), &p, p.size);
	if (!evict(temporary("so"), &p))
		SKIP(unlink(temporary("so")); return, "needs a TMPDIR that is on a disk");
	through = map_code_alone(temporary("so"), &p);
	unlink(temporary("so"));
	EXPECT_WHOLE(through);
}

/* Once it is in the cgroup, the task itself needs no more memory. */
static __noreturn void call_in_cgroup(const char *cgroup, through_t cold, through_t warm)
{
	int procs = open(text("%s/cgroup.procs", cgroup), O_WRONLY);

	__atomic_load_n((char *)cold, __ATOMIC_RELAXED);
	descend(10, call_plugin, warm);
	if (raw_syscall(SYS_write, procs, (long)"0", 1) != 1)
		_exit(1);
	descend(10, call_plugin, cold);
	for (;;)
		raw_syscall(SYS_exit_group, 0, 0, 0);
}

TEST_F(files, full_cgroup_kills_nobody)
{
	char *cgroup = strdup(text(CGROUPS "/unwind-%d", getpid()));
	char *path = strdup(temporary("so"));
	struct plugin p = load("big");
	through_t warm = map_plugin(beside_program("plugin_big.so"), &p, NULL);
	long long failed = counter("reads_failed");

	if (write_file(CGROUPS "/cgroup.subtree_control", "+memory"))
		SKIP(return, "needs the memory controller on cgroup2");
	RECORD(&self->r, { ON_ENTER(SYS_getppid) });
	/* The limit stops the compiler at first, and then its reads. */
	for (int pages = 1; pages <= 44; pages++) {
		pid_t pid;

		write_plugin(path, &p, p.size);
		if (!evict(path, &p))
			SKIP(unlink(path); return, "needs a TMPDIR that is on a disk");
		ASSERT_EQ(0, mkdir(cgroup, 0700));
		EXPECT_EQ(0, write_file(text("%s/memory.max", cgroup), text("%d", pages * PAGE)));
		pid = fork();
		if (!pid)
			call_in_cgroup(cgroup, map_code_alone(path, &p), warm);
		EXPECT_EQ(0, wait_for(pid));
		unlink(path);
		rmdir(cgroup);
	}
	STOP(&self->r);
	EXPECT_LT(failed, counter("reads_failed"));
}

/* The same inode, size and mapping. Only the time of the change tells. */
TEST_F(files, rewritten_in_place)
{
	struct plugin both[] = { load("small"), load("big") };
	char *path = strdup(temporary("so"));
	through_t through = NULL;

	ASSERT_EQ(both[0].size, both[1].size);
	RECORD(&self->r, { ON_ENTER(SYS_getppid) }, ONE_TASK);
	for (int round = 0; round < 6; round++) {
		write_plugin(path, &both[round % 2], both[0].size);
		through = through ?: map_plugin(path, &both[0], NULL);
		if (round < 2)
			let_settle(path);
		descend(10, call_plugin, through);
		asm volatile("" : "+r"(round));
	}
	STOP(&self->r);
	unlink(path);
	EXPECT_TRUE(all_whole(&self->r, 6));
}

/* A process that changes its private copy of a table does not affect any walk. */
TEST_F(files, private_copy_is_not_read)
{
	struct plugin p = load("big");
	char *path = strdup(temporary("so")), *base;
	int fd;

	write_plugin(path, &p, p.size);
	fd = open(path, O_RDONLY);
	base = mmap(NULL, p.size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE, fd, 0);
	unlink(path);
	memset(base + p.tables, 0xff, p.tables_size);
	EXPECT_WHOLE((void *)(base + p.function));
}

static void expect_fallback(struct __test_metadata *_metadata, struct recording *r,
			    struct plugin *p, size_t size)
{
	long long missing = counter("rules_missing");

	write_plugin(temporary("so"), p, size);
	expect_whole(_metadata, r, map_plugin(temporary("so"), p, NULL));
	unlink(temporary("so"));
	EXPECT_LT(missing, counter("rules_missing"));
}

TEST_F(files, truncated_table)
{
	struct plugin p = load("fp");

	expect_fallback(_metadata, &self->r, &p, p.tables + 14);
}

TEST_F(files, unknown_version)
{
	struct plugin p = load("fp");

	p.bytes[p.tables] = 9;
	expect_fallback(_metadata, &self->r, &p, p.size);
}

TEST_F(files, corrupt_table)
{
	struct plugin p = load("fp");

	memset(p.bytes + p.tables + 8, 0xff, p.tables_size - 8);
	expect_fallback(_metadata, &self->r, &p, p.size);
}

struct scribbler {
	char	*table;
	size_t	size;
	int	running;
};

static void *scribble(void *arg)
{
	struct scribbler *s = arg;
	unsigned int seed = 1;

	while (__atomic_load_n(&s->running, __ATOMIC_RELAXED)) {
		char *byte = &s->table[rand_r(&seed) % s->size], was = *byte;

		__atomic_store_n(byte, rand_r(&seed), __ATOMIC_RELAXED);
		usleep(100);
		__atomic_store_n(byte, was, __ATOMIC_RELAXED);
	}
	return NULL;
}

/* A wrong but valid table gives a wrong caller. Inner frames must stay right. */
TEST_F(files, table_rewritten_meanwhile)
{
	struct plugin p = load("big");
	char *path = strdup(temporary("so"));
	struct scribbler s = { .size = p.tables_size, .running = 1 };
	through_t through;
	pthread_t thread;
	char *shared;
	int fd;

	write_plugin(path, &p, p.size);
	fd = open(path, O_RDWR);
	shared = mmap(NULL, p.size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	close(fd);
	s.table = shared + p.tables;
	through = map_plugin(path, &p, NULL);
	unlink(path);

	RECORD(&self->r, { ON_ENTER(SYS_getppid) }, ONE_TASK, .pages = 256);
	pthread_create(&thread, NULL, scribble, &s);
	for (int round = 0; round < 500; round++) {
		descend(10, call_plugin, through);
		usleep(50);
	}
	__atomic_store_n(&s.running, 0, __ATOMIC_RELAXED);
	pthread_join(thread, NULL);
	STOP(&self->r);
	noted->nr = 5;
	EXPECT_TRUE(all_whole(&self->r, 500));
	EXPECT_WHOLE(through);
}

TEST_HARNESS_MAIN
