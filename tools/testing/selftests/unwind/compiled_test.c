// SPDX-License-Identifier: GPL-2.0
/* Compiled tables: when they are created and reused, and how their memory is bounded. */
#include <sys/mount.h>
#include <sys/stat.h>

#include "plugins.h"

#define VICTIM		1234
#define HOG		1235
/* The files that HOG walks through between two walks of VICTIM. */
#define BATCH		10

RECORDING_FIXTURE(compiled)
RECORDING_VARIANT(compiled, perf, perf, true);

/* Map a copy of @p in a memfd of @size bytes. The file stays open for writing. */
static through_t map_memfd(const struct plugin *p, off_t size, int *fd)
{
	const char *path;

	*fd = memfd_create("plugin", 0);
	path = text("/proc/self/fd/%d", *fd);
	write_plugin(path, p, p->size);
	if (ftruncate(*fd, size))
		fail("cannot grow a memfd");
	let_settle(path);
	return map_plugin(path, p, NULL);
}

TEST_F(compiled, nothing_without_a_tracer)
{
	struct plugin p = load("big");
	through_t through = map_plugin(beside_program("plugin_big.so"), &p, NULL);

	drop_tables();
	descend(10, call_plugin, through);
	EXPECT_EQ(0, system("true"));
	EXPECT_EQ(0, counter("table_bytes"));
	EXPECT_EQ(0, counter("table_files"));

	EXPECT_COMPILED(through);
	EXPECT_LT(0, counter("table_bytes"));
	/* This program, the plugin and the C library. */
	EXPECT_LE(3, counter("table_files"));
}

TEST_F(compiled, shrinker_reclaims_all)
{
	struct plugin p = load("big");
	through_t through = map_plugin(beside_program("plugin_big.so"), &p, NULL);
	long long evictions;

	EXPECT_COMPILED(through);
	evictions = counter("table_evictions");
	drop_tables();
	EXPECT_EQ(0, counter("table_bytes"));
	EXPECT_EQ(0, counter("table_files"));
	EXPECT_LE(evictions + 3, counter("table_evictions"));
	EXPECT_COMPILED(through);
}

TEST_F(compiled, stacks_stay_whole_at_any_cap)
{
	struct plugin p = load("big");
	through_t through = map_plugin(beside_program("plugin_big.so"), &p, NULL);
	long long uncompiled = counter("table_uncompiled");

	EXPECT_COMPILED(through);
	ASSERT_TRUE(change_setting(SYSCTL_TABLES_KB, 0));
	for (int kb = 0; kb <= 24; kb += 4) {
		ASSERT_EQ(0, write_file(SYSCTL_TABLES_KB, text("%d", kb)));
		EXPECT_GE(kb * 1024, counter("table_bytes"));
		EXPECT_WHOLE(through);
		EXPECT_GE(kb * 1024, counter("table_bytes"));
	}
	EXPECT_LT(uncompiled, counter("table_uncompiled"));
	EXPECT_EQ(-EINVAL, write_file(SYSCTL_TABLES_KB, "-1"));
}

/* Call through each of @nr plugins in a child that runs as @user. Returns its misses. */
static long long call_as(uid_t user, const through_t *throughs, unsigned int nr)
{
	long long misses = counter("table_misses");
	pid_t pid = fork();

	if (!pid) {
		if (setuid(user))
			_exit(1);
		while (nr--)
			descend(10, call_plugin, throughs[nr]);
		_exit(0);
	}
	if (wait_for(pid))
		fail("the child of user %u failed", user);
	return counter("table_misses") - misses;
}

TEST_F(compiled, one_user_cannot_evict_what_another_is_using)
{
	struct plugin p = load("big");
	through_t own, many[300];
	long long evictions;
	int fd;

	own = map_memfd(&p, p.size, &fd);
	for (unsigned int i = 0; i < ARRAY_SIZE(many); i++) {
		const char *path = text("/proc/self/fd/%d", fd = memfd_create("plugin", 0));

		write_plugin(path, &p, p.size);
		many[i] = map_plugin(path, &p, NULL);
		if (i == ARRAY_SIZE(many) - 1)
			let_settle(path);
		close(fd);
	}
	drop_tables();
	ASSERT_TRUE(change_setting(SYSCTL_TABLES_KB, 128));

	RECORD(&self->r, { ON_ENTER(SYS_getppid) }, .pages = 64);
	EXPECT_LT(0, call_as(VICTIM, &own, 1));
	call_as(VICTIM, &own, 1);
	evictions = counter("table_evictions");
	for (unsigned int i = 0; i < ARRAY_SIZE(many); i += BATCH) {
		call_as(HOG, many + i, BATCH);
		EXPECT_EQ(0, call_as(VICTIM, &own, 1));
	}
	EXPECT_LT(evictions + 100, counter("table_evictions"));
	EXPECT_GE(128 * 1024, counter("table_bytes"));
	STOP(&self->r);
	EXPECT_EQ(ARRAY_SIZE(many) + ARRAY_SIZE(many) / BATCH + 2, self->r.nr_records);
}

TEST_F(compiled, huge_file_is_refused_once)
{
	struct plugin p = load("fp");
	long long refused = counter("table_too_large");
	int fd;

	find_phdr(&p, PT_LOAD)->p_filesz = 5ULL << 30;
	EXPECT_COMPILED(map_memfd(&p, 5ULL << 30, &fd));
	EXPECT_EQ(refused + 1, counter("table_too_large"));
}

TEST_F(compiled, unmount_right_after_profiling)
{
	char *dir = strdup(temporary("mount")), *path = strdup(text("%s/so", dir));
	struct plugin p = load("big");
	through_t through;
	long long files;

	ASSERT_EQ(0, mkdir(dir, 0700) || mount("unwind", dir, "tmpfs", 0, NULL));
	write_plugin(path, &p, p.size);
	let_settle(path);
	through = map_plugin(path, &p, NULL);
	EXPECT_COMPILED(through);
	files = counter("table_files");
	munmap((char *)through - p.function, 2 * PAGE);
	EXPECT_EQ(0, umount(dir) || rmdir(dir));
	EXPECT_EQ(files - 1, counter("table_files"));
}

TEST_F(compiled, memfd_that_is_open_for_writing)
{
	struct plugin p = load("big");
	int fd;

	EXPECT_COMPILED(map_memfd(&p, p.size, &fd));
}

/* A store through a shared mapping of a memfd changes neither its size nor its ctime. */
TEST_F(compiled, writable_mapping_drops_the_table)
{
	struct plugin small = load("small"), big = load("big");
	through_t through;
	char *shared;
	int fd;

	through = map_memfd(&small, small.size, &fd);
	EXPECT_COMPILED(through);
	shared = mmap(NULL, big.size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	ASSERT_NE(MAP_FAILED, shared);
	/* The read makes the pages writable without a write fault. */
	ASSERT_NE(0, memcmp(shared, big.bytes, big.size));
	ASSERT_EQ(0, madvise(shared, big.size, MADV_POPULATE_READ));
	memcpy(shared, big.bytes, big.size);
	EXPECT_WHOLE(through);
	munmap(shared, big.size);
	EXPECT_COMPILED(through);
}

TEST_F(compiled, without_eh_frame_hdr)
{
	struct plugin p = load("big");
	int fd;

	find_phdr(&p, PT_GNU_EH_FRAME)->p_type = PT_NULL;
	EXPECT_COMPILED(map_memfd(&p, p.size, &fd));
}

/* patchelf adds segments. Here 100 come before the real ones, in a table in the filler. */
TEST_F(compiled, many_segments)
{
	struct plugin p = load("big");
	Elf64_Ehdr *ehdr = (void *)p.bytes;
	size_t filler = 2 * PAGE + 65536;
	Elf64_Phdr *phdrs = (void *)(p.bytes + filler);
	int fd, i;

	for (i = 0; i < 100; i++) {
		phdrs[i] = (Elf64_Phdr) {
			.p_type = PT_LOAD, .p_flags = PF_R, .p_offset = filler + PAGE,
			.p_vaddr = (1000 + i) * PAGE, .p_filesz = PAGE, .p_memsz = PAGE,
		};
	}
	memcpy(phdrs + i, p.bytes + ehdr->e_phoff, ehdr->e_phnum * sizeof(*phdrs));
	ehdr->e_phoff = filler;
	ehdr->e_phnum += i;
	EXPECT_COMPILED(map_memfd(&p, p.size, &fd));
}

TEST_HARNESS_MAIN
