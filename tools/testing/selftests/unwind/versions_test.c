// SPDX-License-Identifier: GPL-2.0
/*
 * A compiled table is never used for another version of its file. Each test
 * replaces a file in one way, alternating between two plugins that differ only
 * in the size of their frame. Other traced processes use the file meanwhile.
 *
 * The file is on a new tmpfs, or if this is built WITH_DISK, on the file system of TMPDIR.
 */
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "plugins.h"

#define ROUNDS		6
#define NR_LOADERS	2
#define PATH		"merged/so"

RECORDING_FIXTURE(versions)
RECORDING_VARIANT(versions, perf, perf, true);

static void leave(int signal)
{
	_exit(0);
}

/* The code may change or vanish in the middle of a call, so each attempt is a process. */
static __noreturn void use_file_forever(const struct plugin *p)
{
	static struct recording r = { &perf_tracer };

	noted = new_stack();
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	signal(SIGSEGV, leave);
	signal(SIGBUS, leave);
	signal(SIGILL, leave);
	RECORD(&r, { ON_ENTER(SYS_getppid) });
	for (;;) {
		pid_t pid = fork();
		char *code;

		if (pid) {
			wait_for(pid);
			continue;
		}
		alarm(1);
		code = mmap(NULL, 2 * PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE,
			    open(PATH, O_RDONLY), 0);
		for (int i = 0; i < 50 && code != MAP_FAILED; i++)
			descend(3, call_plugin, code + p->function);
		_exit(0);
	}
}

/* Detaching this mount also takes away those below it. */
static int mount_on(const char *dir)
{
#ifdef WITH_DISK
	return mount(dir, dir, NULL, MS_BIND, NULL);
#else
	return mount("unwind", dir, "tmpfs", 0, NULL);
#endif
}

/* Enter a new directory with the file, and start the processes that use it. Returns its name. */
static char *start_loaders(struct __test_metadata *_metadata, const struct plugin *p,
			   pid_t loaders[NR_LOADERS])
{
	char *dir = strdup(temporary("versions"));

	ASSERT_EQ(0, mkdir(dir, 0700) || mount_on(dir) || chdir(dir));
	ASSERT_EQ(0, mkdir("merged", 0700));
	write_plugin(PATH, p, p->size);
	ASSERT_EQ(0, prctl(PR_SET_CHILD_SUBREAPER, 1));
	for (int i = 0; i < NR_LOADERS; i++) {
		loaders[i] = fork();
		if (!loaders[i])
			use_file_forever(p);
	}
	return dir;
}

static void stop_loaders(struct __test_metadata *_metadata, const char *dir,
			 const pid_t loaders[NR_LOADERS])
{
	for (int i = 0; i < NR_LOADERS; i++)
		kill(loaders[i], SIGKILL);
	/* Their last children may still have the file open, and NFS then only renames it. */
	while (wait(NULL) > 0)
		continue;
	EXPECT_EQ(0, chdir("/") || umount2(dir, MNT_DETACH));
	unlink(text("%s/" PATH, dir));
	rmdir(text("%s/merged", dir));
	EXPECT_EQ(0, rmdir(dir));
}

static void alternate(struct __test_metadata *_metadata, struct recording *r,
		      void (*replace)(const struct plugin *old, const struct plugin *new))
{
	struct plugin both[] = { load("small"), load("big") };
	static struct recording between_rounds = { &perf_tracer };
	pid_t loaders[NR_LOADERS];
	char *dir = start_loaders(_metadata, &both[1], loaders);

	RECORD(&between_rounds, { ON_ENTER(SYS_getppid) }, ONE_TASK);

	for (int round = 0; round < ROUNDS; round++) {
		const struct plugin *new = &both[round % 2];
		long long uncompiled;
		through_t through;

		replace(&both[!(round % 2)], new);
		through = map_plugin(PATH, new, NULL);
		expect_whole(_metadata, r, through);
		/* Make sure that the next round has a table to get wrong. */
		let_settle(PATH);
		for (int tries = 0; !tries || uncompiled != counter("table_uncompiled"); tries++) {
			ASSERT_GT(20, tries);
			uncompiled = counter("table_uncompiled");
			expect_whole(_metadata, r, through);
		}
		munmap((char *)through - new->function, 2 * PAGE);
	}
	stop_loaders(_metadata, dir, loaders);
}

static void by_rewriting(const struct plugin *old, const struct plugin *new)
{
	write_plugin(PATH, new, new->size);
}

static void by_truncating(const struct plugin *old, const struct plugin *new)
{
	if (truncate(PATH, 0))
		fail("cannot truncate");
	write_plugin(PATH, new, new->size);
}

static void by_renaming(const struct plugin *old, const struct plugin *new)
{
	write_plugin("merged/new", new, new->size);
	if (rename("merged/new", PATH))
		fail("cannot rename");
}

/* The slab allocator soon gives a new inode the address of a freed one. */
static void by_recreating(const struct plugin *old, const struct plugin *new)
{
	unlink(PATH);
	usleep(100000);
	write_plugin(PATH, new, new->size);
}

static void write_first_byte(char byte)
{
	int fd = open(PATH, O_WRONLY);

	if (write(fd, &byte, 1) != 1)
		fail("cannot write");
	close(fd);
}

/* On tmpfs a load maps the page writable, so the store after it leaves ctime as it is. */
static void store_first_byte(char byte)
{
	int fd = open(PATH, O_RDWR);
	char *first = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (first == MAP_FAILED)
		fail("cannot map");
	if (*first != byte)
		*first = byte;
	munmap(first, 1);
	close(fd);
}

TEST_F(versions, rewritten_in_place)
{
	alternate(_metadata, &self->r, by_rewriting);
}

TEST_F(versions, truncated)
{
	alternate(_metadata, &self->r, by_truncating);
}

/* The file is mended while others read its broken header. Its size stays, and often its ctime. */
static void mend(struct __test_metadata *_metadata, struct recording *r, void (*set)(char byte))
{
	struct plugin p = load("small");
	pid_t loaders[NR_LOADERS];
	char *dir = start_loaders(_metadata, &p, loaders);
	through_t through = map_plugin(PATH, &p, NULL);

	let_settle(PATH);
	for (int round = 0; round < 100; round++) {
		ASSERT_EQ(0, sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
		set(0);
		usleep(10 * round);
		set(p.bytes[0]);
		sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){ 0 });
		usleep(5000);
		expect_whole(_metadata, r, through);
	}
	munmap((char *)through - p.function, 2 * PAGE);
	stop_loaders(_metadata, dir, loaders);
}

TEST_F(versions, rewritten_within_a_tick)
{
	mend(_metadata, &self->r, write_first_byte);
}

TEST_F(versions, rewritten_through_a_mapping)
{
	mend(_metadata, &self->r, store_first_byte);
}

TEST_F(versions, replaced_by_rename)
{
	alternate(_metadata, &self->r, by_renaming);
}

TEST_F(versions, inode_reused)
{
	alternate(_metadata, &self->r, by_recreating);
}

/* An upgrade renames and unlinks the file of a running program. That changes only its ctime. */
TEST_F(versions, table_outlasts_the_name)
{
	struct plugin small = load("small");
	char *path = strdup(temporary("running"));
	long long misses;
	through_t through;

	write_plugin(path, &small, small.size);
	let_settle(path);
	through = map_plugin(path, &small, NULL);
	expect_whole(_metadata, &self->r, through);
	misses = counter("table_misses");
	ASSERT_EQ(0, unlink(path));
	expect_whole(_metadata, &self->r, through);
	EXPECT_EQ(misses, counter("table_misses"));
}

/* Not every file system can be the upper layer of an overlay. */
#ifndef WITH_DISK
/* Mount a new overlay with @old in its lower layer, have that compiled, and write to it. */
static void by_copying_up(const struct plugin *old, const struct plugin *new)
{
	static unsigned int n;

	n++;
	if (mkdir(text("lower%u", n), 0700) || mkdir(text("upper%u", n), 0700) ||
	    mkdir(text("work%u", n), 0700))
		fail("cannot make the layers");
	write_plugin(text("lower%u/so", n), old, old->size);
	if (mount("unwind", "merged", "overlay", 0,
		  text("lowerdir=lower%u,upperdir=upper%u,workdir=work%u", n, n, n)))
		fail("cannot mount an overlay");
	let_settle(PATH);
	descend(3, call_plugin, map_plugin(PATH, old, NULL));
	write_plugin(PATH, new, new->size);
}

TEST_F(versions, copied_up)
{
	alternate(_metadata, &self->r, by_copying_up);
}
#endif

TEST_HARNESS_MAIN
