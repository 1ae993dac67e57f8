// SPDX-License-Identifier: GPL-2.0
/* Once a sampled process has gone, nothing holds its files or their mount. */
#include <sys/file.h>
#include <sys/statvfs.h>

#include "synthetic.h"

FIXTURE(pins) {
	struct recording	r;
	struct synthetic	*lib;
	char			*dir, *path;
};

/* On the disk, the tables are not in the page cache. */
FIXTURE_VARIANT(pins) {
	bool	on_disk;
	bool	system_wide;
	char	*(*map)(int fd, const struct synthetic *lib);
};

FIXTURE_VARIANT_ADD(pins, miss) { false, false, map_cold };
FIXTURE_VARIANT_ADD(pins, miss_on_disk) { true, false, map_cold };
FIXTURE_VARIANT_ADD(pins, mmap_on_disk) { true, false, map_code };
FIXTURE_VARIANT_ADD(pins, system_wide) { false, true, map_code };

FIXTURE_SETUP(pins)
{
	const char *why = prepare_immediate(&self->r, true);

	if (why)
		SKIP(return, "%s", why);
	self->lib = BUILD(MB);
	self->dir = strdup(temporary("mount"));
	self->path = strdup(text("%s/so", self->dir));
	ASSERT_EQ(0, mkdir(self->dir, 0700));
	ASSERT_EQ(0, mount(self->dir, self->dir, "tmpfs", variant->on_disk ? MS_BIND : 0, NULL));
	save_as(self->path, self->lib);
	let_settle(self->path);
	RECORD(&self->r, { ON_ENTER(SYS_getppid) }, variant->system_wide ? ALL_TASKS : THIS_FAMILY,
	       .immediate = true);
}

FIXTURE_TEARDOWN(pins)
{
	perf_tracer.close(&self->r);
	if (self->dir) {
		umount2(self->dir, MNT_DETACH);
		unlink(self->path);
		rmdir(self->dir);
	}
	restore_settings();
}

/* A process opens, locks and maps the file, is sampled in it, and exits. */
static void run_process(const char *path, int flags, const struct synthetic *lib,
			char *(*map)(int fd, const struct synthetic *lib))
{
	pid_t pid = fork();

	if (!pid) {
		int fd = open(path, flags);
		char *code;

		evict_pages(fd);
		if (flock(fd, LOCK_EX))
			fail("cannot lock %s", path);
		code = map(fd, lib);
		call_below(&code, 1, (struct call){ SYS_getppid });
		_exit(0);
	}
	if (wait_for(pid))
		fail("the process has failed");
}

#define RUN_PROCESS(flags)	run_process(self->path, flags, self->lib, variant->map)

static int error_of(int ret)
{
	return ret < 0 ? errno : 0;
}

TEST_F(pins, flock_and_lease)
{
	int fd;

	RUN_PROCESS(O_RDONLY);
	fd = open(self->path, O_RDONLY);
	EXPECT_EQ(0, error_of(flock(fd, LOCK_EX | LOCK_NB)));
	EXPECT_EQ(0, error_of(fcntl(fd, F_SETLEASE, F_WRLCK)));
	close(fd);
}

/* execve() opens the file before it reads the arguments, so ETXTBSY would come first. */
TEST_F(pins, exec_after_a_writer)
{
	RUN_PROCESS(O_RDWR);
	EXPECT_EQ(-EFAULT, raw_syscall(SYS_execve, (long)self->path, 1, 0));
}

TEST_F(pins, space_and_umount)
{
	struct statvfs before, after;

	RUN_PROCESS(O_RDONLY);
	ASSERT_EQ(0, statvfs(self->dir, &before) || unlink(self->path));
	ASSERT_EQ(0, statvfs(self->dir, &after));
	EXPECT_LE(before.f_bfree + self->lib->text / before.f_frsize, after.f_bfree);
	EXPECT_EQ(0, error_of(umount(self->dir)));
}

TEST_F(pins, access_time)
{
	const struct timespec times[] = { { 1000 }, { 0, UTIME_OMIT } };
	int fd = open(self->path, O_RDONLY);
	struct stat status;
	char *code;

	/* mmap() itself sets the time. Then a miss reads the file. */
	evict_pages(fd);
	code = variant->map(fd, self->lib);
	ASSERT_EQ(0, futimens(fd, times));
	let_settle(self->path);
	evict_pages(fd);
	drop_tables();
	call_below(&code, 1, (struct call){ SYS_getppid });
	ASSERT_EQ(0, fstat(fd, &status));
	EXPECT_EQ(1000, status.st_atime);
}

DEFAULTS_FIXTURE(hung, (void)0);

/* The read of the tables outlasts the process. It holds the file only until it ends. */
TEST_F(hung, flock_and_umount_after_the_read)
{
	struct synthetic *lib = BUILD(CHUNK);
	struct server *s = server_of(lib, HANG);
	const char *dir = strdup(temporary("fuse"));
	int fd;

	NEEDS_FUSE();
	enter_mount(s);
	/* Later, open() would wait for the page that is being read. */
	fd = open("plugin.so", O_RDONLY);
	RECORD(&self->r, { ON_ENTER(SYS_getppid) }, .immediate = true);
	run_process("plugin.so", O_RDONLY, lib, map_cold);
	wait_for_delay(s);
	kill_and_wait(s->pid);
	EXPECT_EQ(0, error_of(flock(fd, LOCK_EX)));
	close(fd);
	ASSERT_EQ(0, chdir("/"));
	/* The last fput() releases the lock just before the mount. */
	for (int tries = 0; umount(dir); tries++) {
		ASSERT_GT(500, tries);
		usleep(10000);
	}
	umount2(dir, MNT_DETACH);
	rmdir(dir);
}

TEST_HARNESS_MAIN
