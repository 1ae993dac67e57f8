/* SPDX-License-Identifier: GPL-2.0 */
/* A FUSE file system whose files are all alike, and which can hang or refuse some reads. */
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
	size_t		tables;		/* where they start, if not after eight pages */
	unsigned int	latency;	/* of each read of the tables, in microseconds */
	size_t		served;		/* the bytes of the tables that have been read */
	bool		revalidate;	/* each read() checks mtime, and drops stale pages */
	time_t		ctime, mtime;
};

static void delay(struct server *s)
{
	s->delays += s->manner == HANG || s->manner == STALL;
	while (__atomic_load_n(&s->manner, __ATOMIC_RELAXED) == STALL)
		usleep(1000);
	if (s->latency)
		usleep(s->latency);
}

static inline void wait_for_delay(struct server *s)
{
	while (!__atomic_load_n(&s->delays, __ATOMIC_RELAXED))
		usleep(1000);
}

/* Names that begin with different numbers are different files. A write has a read's layout. */
static __noreturn void serve(int fuse, struct server *s)
{
	static char request[FUSE_MIN_READ_BUFFER + 64 * PAGE];
	struct fuse_in_header *in = (void *)request;
	struct fuse_read_in *range = (void *)(in + 1);
	const struct plugin *p = &s->plugin;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while (read(fuse, request, sizeof(request)) > 0) {
		__u64 node = in->opcode == FUSE_LOOKUP ? 2 + atoi((char *)range) : in->nodeid;
		struct fuse_attr attr = {
			.ino = node, .size = p->size, .mtime = s->mtime, .ctime = s->ctime,
			.mode = (node == FUSE_ROOT_ID ? S_IFDIR : S_IFREG) | 0755,
		};
		struct fuse_out_header out = { .unique = in->unique };
		bool tables = s->headers ? !range->offset :
			      range->offset + range->size > (s->tables ?: 8 * PAGE);
		__u64 valid = s->revalidate ? 0 : 1000;
		union {
			struct fuse_init_out	init;
			struct fuse_entry_out	entry;
			struct fuse_attr_out	attr;
			struct fuse_open_out	open;
			struct fuse_write_out	write;
		} reply = {};
		struct iovec parts[] = { { &out, sizeof(out) }, { &reply, 0 } };

		if (in->opcode == FUSE_READ && tables)
			delay(s);

		if (in->opcode == FUSE_INIT) {
			reply.init = (struct fuse_init_out){ FUSE_KERNEL_VERSION, 31 };
			reply.init.flags = s->revalidate ? FUSE_AUTO_INVAL_DATA : 0;
			parts[1].iov_len = sizeof(reply.init);
		} else if (in->opcode == FUSE_LOOKUP) {
			reply.entry = (struct fuse_entry_out){ node, 0, 1000, valid, .attr = attr };
			parts[1].iov_len = sizeof(reply.entry);
		} else if (in->opcode == FUSE_GETATTR) {
			reply.attr = (struct fuse_attr_out){ valid, .attr = attr };
			parts[1].iov_len = sizeof(reply.attr);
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
			size_t left = range->offset < p->size ? p->size - range->offset : 0;

			parts[1].iov_base = p->bytes + range->offset;
			parts[1].iov_len = range->size < left ? range->size : left;
			s->served += tables ? parts[1].iov_len : 0;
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

/* Start the server, and open its file. */
static inline int open_from(struct server *s)
{
	int fd;

	enter_mount(s);
	fd = open("plugin.so", O_RDONLY);
	leave_mount();
	return fd;
}

static inline void stop_server(struct server *s, through_t through)
{
	kill_and_wait(s->pid);
	munmap((char *)through - s->plugin.function, 2 * PAGE);
}

#endif /* FUSE_H */
