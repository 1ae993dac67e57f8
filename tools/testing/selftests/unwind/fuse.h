/* SPDX-License-Identifier: GPL-2.0 */
/* A FUSE file system of one file, which can hang or refuse reads past its first pages. */
#ifndef FUSE_H
#define FUSE_H

#include <linux/fuse.h>
#include <sys/fsuid.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/uio.h>

#include "plugins.h"

/* What a server does when it is asked for the tables. A stall lasts until the manner changes. */
enum manner { RESPOND, HANG, STALL, REFUSE_ROOT };

struct server {
	struct plugin	plugin;
	enum manner	manner;
	pid_t		pid;
	unsigned int	refusals;
	unsigned int	delays;		/* reads that have hung or stalled */
	bool		headers;	/* treat the first page so, and not the tables */
	bool		uncached;
};

static void delay(struct server *s)
{
	s->delays += s->manner == HANG || s->manner == STALL;
	while (__atomic_load_n(&s->manner, __ATOMIC_RELAXED) == STALL)
		usleep(1000);
}

static inline void wait_for_delay(struct server *s)
{
	while (!__atomic_load_n(&s->delays, __ATOMIC_RELAXED))
		usleep(1000);
}

/* The number and the times of the file are always the same. A write has the layout of a read. */
static __noreturn void serve(int fuse, struct server *s)
{
	static char request[FUSE_MIN_READ_BUFFER + 64 * PAGE];
	struct fuse_in_header *in = (void *)request;
	struct fuse_read_in *range = (void *)(in + 1);
	const struct plugin *p = &s->plugin;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while (read(fuse, request, sizeof(request)) > 0) {
		struct fuse_attr attr = { .ino = 2, .size = p->size, .mode = S_IFREG | 0755 };
		struct fuse_out_header out = { .unique = in->unique };
		bool tables = s->headers ? !range->offset : range->offset + range->size > 8 * PAGE;
		union {
			struct fuse_init_out	init;
			struct fuse_entry_out	entry;
			struct fuse_open_out	open;
			struct fuse_write_out	write;
		} reply = {};
		struct iovec parts[] = { { &out, sizeof(out) }, { &reply, 0 } };

		if (in->opcode == FUSE_READ && tables)
			delay(s);

		if (in->opcode == FUSE_INIT) {
			reply.init = (struct fuse_init_out){ FUSE_KERNEL_VERSION, 31 };
			parts[1].iov_len = sizeof(reply.init);
		} else if (in->opcode == FUSE_LOOKUP) {
			reply.entry = (struct fuse_entry_out){ 2, 0, 1000, 1000, .attr = attr };
			parts[1].iov_len = sizeof(reply.entry);
		} else if (in->opcode == FUSE_OPEN) {
			reply.open.open_flags = s->uncached ? FOPEN_DIRECT_IO : 0;
			parts[1].iov_len = sizeof(reply.open);
		} else if (in->opcode == FUSE_WRITE) {
			memcpy(p->bytes + range->offset, range + 1, range->size);
			reply.write.size = range->size;
			parts[1].iov_len = sizeof(reply.write);
		} else if (in->opcode != FUSE_READ) {
			out.error = in->opcode == FUSE_ACCESS || in->opcode == FUSE_FSYNC ? 0 :
				    -EOPNOTSUPP;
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

static inline struct server *new_server(const char *plugin, enum manner manner)
{
	struct server *s = mmap(NULL, sizeof(*s), PROT_READ | PROT_WRITE,
				MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	*s = (struct server) { load(plugin), manner };
	return s;
}

/* Start the server, and enter its file system. An opener may have no way through TMPDIR. */
static void enter_mount(struct server *s)
{
	const char *dir = temporary("fuse");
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
	if (chdir(dir))
		fail("cannot enter %s", dir);
}

/* The file system lasts until its file is closed and unmapped. */
static void leave_mount(void)
{
	const char *dir = temporary("fuse");

	if (chdir("/") || umount2(dir, MNT_DETACH) || rmdir(dir))
		fail("cannot unmount %s", dir);
}

/* Map the file once for each opener. */
static inline void map_as(struct server *s, const uid_t *openers, through_t *throughs,
			  unsigned int nr)
{
	enter_mount(s);
	for (unsigned int i = 0; i < nr; i++) {
		setfsuid(openers[i]);
		throughs[i] = map_plugin("plugin.so", &s->plugin, NULL);
	}
	setfsuid(0);
	leave_mount();
}

static inline through_t map_from(struct server *s, uid_t opener)
{
	through_t through;

	map_as(s, &opener, &through, 1);
	return through;
}

static inline void stop_server(struct server *s, through_t through)
{
	kill(s->pid, SIGKILL);
	wait_for(s->pid);
	munmap((char *)through - s->plugin.function, 2 * PAGE);
}

#endif /* FUSE_H */
