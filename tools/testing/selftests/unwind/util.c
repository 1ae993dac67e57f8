// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "../kselftest.h"
#include "util.h"

void fail(const char *format, ...)
{
	int err = errno;
	va_list args;

	va_start(args, format);
	printf("# ");
	vprintf(format, args);
	printf(" (errno: %s)\n", strerror(err));
	va_end(args);
	fflush(stdout);
	restore_settings();
	_exit(1);
}

const char *text(const char *format, ...)
{
	static __thread char buffers[6][1024];
	static __thread unsigned int next;
	char *buffer = buffers[next++ % 6];
	va_list args;

	va_start(args, format);
	vsnprintf(buffer, sizeof(buffers[0]), format, args);
	va_end(args);
	return buffer;
}

static int put(const char *path, int flags, const char *content)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC | flags), err = 0;

	if (fd < 0)
		return -errno;
	if (write(fd, content, strlen(content)) < 0)
		err = -errno;
	close(fd);
	return err;
}

int write_file(const char *path, const char *content)
{
	return put(path, O_TRUNC, content);
}

int append_file(const char *path, const char *content)
{
	return put(path, O_APPEND, content);
}

char *read_file(const char *path, size_t *size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	size_t used = 0, room = 0;
	char *content = NULL;
	ssize_t got = 1;

	if (fd < 0)
		return NULL;
	while (got > 0) {
		if (room - used < 2 * PAGE) {
			room = 2 * room + 2 * PAGE;
			content = realloc(content, room);
			if (!content)
				fail("no memory for %s", path);
		}
		got = read(fd, content + used, room - used - 1);
		used += got > 0 ? got : 0;
	}
	close(fd);
	content[used] = '\0';
	if (size)
		*size = used;
	return content;
}

long long read_number(const char *path, const char *key)
{
	char *content = read_file(path, NULL), *rest = content, *line;
	long long number = -1;

	while ((line = strsep(&rest, "\n"))) {
		if (!strncmp(line, key, strlen(key))) {
			number = strtoll(line + strlen(key), NULL, 0);
			break;
		}
	}
	free(content);
	return number;
}

long long counter(const char *name)
{
	long long count = read_number(DEBUGFS "/unwind_stats", text("%s ", name));

	if (count < 0)
		fail("unwind_stats has no %s", name);
	return count;
}

/* Shared with the first process, which restores at its exit what a crashed test has left. */
static struct {
	pid_t		first;
	unsigned int	nr;
	const char	*paths[8];
	long long	values[8];
} *settings;

static void restore_at_exit(void)
{
	if (getpid() == settings->first)
		restore_settings();
}

static __attribute__((__constructor__)) void share_settings(void)
{
	settings = mmap(NULL, sizeof(*settings), PROT_READ | PROT_WRITE,
			MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (settings == MAP_FAILED)
		abort();
	if (getpagesize() != PAGE)
		ksft_exit_skip("needs to be built with PAGE_SIZE=%d\n", getpagesize());
	settings->first = getpid();
	atexit(restore_at_exit);
}

bool change_setting(const char *path, long long value)
{
	long long old = read_number(path, "");

	if (access(path, F_OK))
		return false;
	if (old == value)
		return true;
	if (settings->nr == ARRAY_SIZE(settings->paths) || write_file(path, text("%lld", value)))
		fail("cannot set %s", path);
	settings->paths[settings->nr] = path;
	settings->values[settings->nr++] = old;
	return true;
}

void restore_settings(void)
{
	while (settings->nr) {
		unsigned int i = --settings->nr;

		write_file(settings->paths[i], text("%lld", settings->values[i]));
	}
}

uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

bool pin_to_cpu(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	return !sched_setaffinity(0, sizeof(set), &set);
}

int wait_for(pid_t pid)
{
	int status;

	if (waitpid(pid, &status, 0) != pid)
		fail("cannot wait for %d", pid);
	return status;
}

void kill_and_wait(pid_t pid)
{
	kill(pid, SIGKILL);
	wait_for(pid);
}

void wait_until_in(pid_t tid, long nr)
{
	unsigned int tries;

	for (tries = 0; tries < 20000; tries++) {
		char *state = read_file(text("/proc/%d/stat", tid), NULL);
		bool asleep = state && strchr("SD", strrchr(state, ')')[2]);

		free(state);
		if (asleep && read_number(text("/proc/%d/syscall", tid), "") == nr)
			return;
		usleep(1000);
	}
	fail("thread %d never slept in system call %ld", tid, nr);
}

struct map {
	uint64_t	start, end, offset;
	char		mode[5];
	const char	*path;
	size_t		path_length;
};

/* Parse the line at *@line, and move on to the next. */
static bool next_map(const char **line, struct map *map)
{
	int used = 0;

	if (sscanf(*line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %*u%n", &map->start,
		   &map->end, map->mode, &map->offset, &used) != 4)
		return false;
	map->path = *line + used + strspn(*line + used, " ");
	map->path_length = strcspn(map->path, "\n");
	*line = map->path + map->path_length + 1;
	return true;
}

uint64_t file_offset_of(uint64_t addr, char *path)
{
	char *maps = read_file("/proc/self/maps", NULL);
	const char *line = maps;
	uint64_t offset = 0;
	struct map map;

	while (!offset && next_map(&line, &map)) {
		if (addr >= map.start && addr < map.end) {
			snprintf(path, PATH_MAX, "%.*s", (int)map.path_length, map.path);
			offset = addr - map.start + map.offset;
		}
	}
	free(maps);
	return offset;
}

uint64_t address_of(const char *maps, const char *path, uint64_t offset)
{
	struct map map;

	while (next_map(&maps, &map)) {
		if (map.mode[2] == 'x' && map.path_length == strlen(path) &&
		    !memcmp(map.path, path, map.path_length) &&
		    offset - map.offset < map.end - map.start)
			return map.start + offset - map.offset;
	}
	return 0;
}

bool page_is_present(const void *addr)
{
	int fd = open("/proc/self/pagemap", O_RDONLY);
	uint64_t entry;

	if (pread(fd, &entry, sizeof(entry), (off_t)((uintptr_t)addr / PAGE) * sizeof(entry)) < 0)
		fail("cannot read the page map");
	close(fd);
	return entry >> 63;
}

const char *beside_program(const char *name)
{
	char path[PATH_MAX] = "";

	if (readlink("/proc/self/exe", path, sizeof(path) - 1) < 0)
		fail("cannot find this program");
	return text("%s/%s", dirname(path), name);
}

void add_probe(char kind, const char *name, void *function)
{
	char path[PATH_MAX];
	unsigned long offset = file_offset_of((uintptr_t)function, path);

	append_file(TRACEFS "/uprobe_events", text("-:unwind/%s\n", name));
	if (append_file(TRACEFS "/uprobe_events",
			text("%c:unwind/%s %s:%#lx\n", kind, name, path, offset)))
		fail("cannot add a uprobe");
}

void add_kprobe(const char *name, const char *where)
{
	int err = append_file(TRACEFS "/kprobe_events", text("p:unwind/%s %s\n", name, where));

	if (err && err != -EEXIST)
		fail("cannot add a kprobe on %s", where);
}

int remove_kprobes(const char *name)
{
	return append_file(TRACEFS "/kprobe_events", text("-:unwind/%s\n", name));
}

int load_module(const char *directory, const char *name, const char *parameters)
{
	const char *build = getenv("KBUILD_OUTPUT");
	int fd = build ? open(text("%s/%s/%s.ko", build, directory, name), O_RDONLY) : -1;

	if (fd >= 0)
		return syscall(SYS_finit_module, fd, parameters, 0) ? -errno : 0;
	if (system(text("modprobe -qn %s", name)))
		return -ENODEV;
	return system(text("modprobe -q %s %s", name, parameters)) ? -ENOENT : 0;
}

long count_sleeps(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw;
}

const char *temporary(const char *name)
{
	return text("%s/unwind-%d-%s", getenv("TMPDIR") ?: "/tmp", getpid(), name);
}
