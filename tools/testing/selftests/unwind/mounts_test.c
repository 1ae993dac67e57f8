// SPDX-License-Identifier: GPL-2.0
/* Tables on file systems that hang, fail, refuse root, are replaced, or hide a file's mode. */
#include <linux/fuse.h>
#include <sys/fsuid.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "plugins.h"

#define SOMEBODY	1234

RECORDING_FIXTURE(mounts)
RECORDING_VARIANT(mounts, perf, perf, true);

/* What a server does when it is asked for the tables. */
enum manner { RESPOND, HANG, REFUSE_ROOT };

struct server {
	struct plugin	plugin;
	enum manner	manner;
	pid_t		pid;
	unsigned int	refusals;
};

/* A file system of one file, whose number and times are always the same. */
static __noreturn void serve(int fuse, struct server *s)
{
	static char request[FUSE_MIN_READ_BUFFER + 64 * PAGE];
	struct fuse_in_header *in = (void *)request;
	struct fuse_read_in *range = (void *)(in + 1);
	const struct plugin *p = &s->plugin;

	while (read(fuse, request, sizeof(request)) > 0) {
		struct fuse_attr attr = { .ino = 2, .size = p->size, .mode = S_IFREG | 0755 };
		struct fuse_out_header out = { .unique = in->unique };
		bool tables = range->offset + range->size > 8 * PAGE;
		union {
			struct fuse_init_out	init;
			struct fuse_entry_out	entry;
			struct fuse_open_out	open;
		} reply = {};
		struct iovec parts[] = { { &out, sizeof(out) }, { &reply, 0 } };

		if (in->opcode == FUSE_INIT) {
			reply.init = (struct fuse_init_out){ FUSE_KERNEL_VERSION, 31 };
			parts[1].iov_len = sizeof(reply.init);
		} else if (in->opcode == FUSE_LOOKUP) {
			reply.entry = (struct fuse_entry_out){ 2, 0, 1000, 1000, .attr = attr };
			parts[1].iov_len = sizeof(reply.entry);
		} else if (in->opcode == FUSE_OPEN) {
			parts[1].iov_len = sizeof(reply.open);
		} else if (in->opcode != FUSE_READ) {
			out.error = in->opcode == FUSE_ACCESS ? 0 : -EOPNOTSUPP;
		} else if (tables && s->manner == HANG) {
			continue;
		} else if (tables && s->manner == REFUSE_ROOT && !in->uid) {
			out.error = -EACCES;
			s->refusals++;
		} else {
			size_t left = p->size - range->offset;

			parts[1].iov_base = p->bytes + range->offset;
			parts[1].iov_len = range->size < left ? range->size : left;
		}
		out.len = sizeof(out) + parts[1].iov_len;
		if (writev(fuse, parts, 2) < 0 && errno != ENOENT)
			break;
	}
	_exit(0);
}

static struct server *new_server(const char *plugin, enum manner manner)
{
	struct server *s = mmap(NULL, sizeof(*s), PROT_READ | PROT_WRITE,
				MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	*s = (struct server) { load(plugin), manner };
	return s;
}

/* Maps the file once for each opener. The file system lasts until all is unmapped. */
static void map_as(struct server *s, const uid_t *openers, through_t *throughs, unsigned int nr)
{
	char *dir = strdup(temporary("fuse"));
	int fuse = open("/dev/fuse", O_RDWR);
	pid_t pid;

	if (mkdir(dir, 0700) ||
	    mount("unwind", dir, "fuse", 0,
		  text("fd=%d,rootmode=40000,user_id=0,group_id=0,allow_other", fuse)))
		fail("cannot mount FUSE on %s", dir);
	pid = fork();
	if (!pid)
		serve(fuse, s);
	s->pid = pid;
	close(fuse);
	/* An opener may have no way through TMPDIR. */
	if (chdir(dir))
		fail("cannot enter %s", dir);
	for (unsigned int i = 0; i < nr; i++) {
		setfsuid(openers[i]);
		throughs[i] = map_plugin("plugin.so", &s->plugin, NULL);
	}
	setfsuid(0);
	if (chdir("/") || umount2(dir, MNT_DETACH) || rmdir(dir))
		fail("cannot unmount %s", dir);
}

static through_t map_from(struct server *s, uid_t opener)
{
	through_t through;

	map_as(s, &opener, &through, 1);
	return through;
}

static void stop_server(struct server *s, through_t through)
{
	kill(s->pid, SIGKILL);
	wait_for(s->pid);
	munmap((char *)through - s->plugin.function, 2 * PAGE);
}

TEST_F(mounts, unresponsive_file_system)
{
	struct server *s = new_server("fp", HANG);
	long long failed = counter("reads_failed");
	through_t through;

	if (access("/dev/fuse", F_OK))
		SKIP(return, "needs FUSE");
	through = map_from(s, 0);
	EXPECT_WHOLE(through);
	EXPECT_EQ(failed + 2, counter("reads_failed"));
	stop_server(s, through);
}

TEST_F(mounts, read_as_whoever_opened_the_file)
{
	struct server *s = new_server("big", REFUSE_ROOT);
	through_t through;

	if (access("/dev/fuse", F_OK))
		SKIP(return, "needs FUSE");
	through = map_from(s, SOMEBODY);
	EXPECT_WHOLE(through);
	EXPECT_EQ(0, s->refusals);
	stop_server(s, through);
}

TEST_F(mounts, failed_read_is_repeated_only_for_another_user)
{
	struct server *s = new_server("big", REFUSE_ROOT);
	through_t through[2];

	if (access("/dev/fuse", F_OK))
		SKIP(return, "needs FUSE");
	map_as(s, (uid_t []){ 0, SOMEBODY }, through, 2);
	EXPECT_CUT(through[0]);
	EXPECT_CUT(through[0]);
	EXPECT_EQ(1, s->refusals);
	EXPECT_WHOLE(through[1]);
	stop_server(s, through[0]);
}

/* Reproducible images have equal numbers and times. Even the inode address is reused. */
TEST_F(mounts, another_image_with_the_same_numbers)
{
	struct server *both[] = { new_server("small", RESPOND), new_server("big", RESPOND) };

	if (access("/dev/fuse", F_OK))
		SKIP(return, "needs FUSE");
	ASSERT_TRUE(pin_to_cpu(0));
	for (int round = 0; round < 8; round++) {
		through_t through = map_from(both[round % 2], 0);

		EXPECT_WHOLE(through);
		stop_server(both[round % 2], through);
	}
}

/* The mapping stays with the lower file, which anyone may read. */
TEST_F(mounts, unreadable_on_an_overlay)
{
	char *dir = strdup(temporary("overlay"));
	struct plugin p = load("big");
	through_t readable, unreadable;

	ASSERT_EQ(0, mkdir(dir, 0700) || mount("unwind", dir, "tmpfs", 0, NULL) || chdir(dir));
	ASSERT_EQ(0, mkdir("lower", 0700) || mkdir("upper", 0700) || mkdir("work", 0700));
	write_plugin("lower/readable", &p, p.size);
	write_plugin("lower/unreadable", &p, p.size);
	ASSERT_EQ(0, chmod("lower/readable", 0755) || chmod("lower/unreadable", 0755));
	if (mount("unwind", "lower", "overlay", 0, "lowerdir=lower,upperdir=upper,workdir=work"))
		SKIP(umount2(dir, MNT_DETACH); rmdir(dir); return, "needs overlayfs");
	readable = map_plugin("lower/readable", &p, NULL);
	unreadable = map_plugin("lower/unreadable", &p, NULL);
	ASSERT_EQ(0, chmod("lower/unreadable", 0711));
	ASSERT_EQ(0, chdir("/") || umount2(dir, MNT_DETACH) || rmdir(dir));

	ASSERT_EQ(0, prctl(PR_SET_DUMPABLE, 0));
	EXPECT_WHOLE(readable);
	EXPECT_CUT(unreadable);
}

TEST_HARNESS_MAIN
