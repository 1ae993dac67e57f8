/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A process to trace: a new copy of the test program, which loads a new copy of a plugin and
 * makes one system call below it. Neither file has been compiled. libgcc gives the true stack.
 */
#ifndef SUBJECT_H
#define SUBJECT_H

#include <execinfo.h>
#include <limits.h>
#include <sys/prctl.h>

#include "immediate.h"

/* Where the process stops, so that a tracer can start. It forks only after BEFORE_FORK. */
enum stop { BEFORE_CALL, BEFORE_DLOPEN, BEFORE_EXEC, BEFORE_FORK, NOWHERE };

/**
 * struct subject - what the test and the process share
 * @program: the path of the program
 * @plugin: the path of the plugin
 * @stop: where it stops
 * @call: the number of the system call
 * @child: the test's child
 * @caller: the process that makes the call, which is that child or its child
 * @truth: its callers at the call
 */
struct subject {
	char		program[PATH_MAX];
	char		plugin[PATH_MAX];
	enum stop	stop;
	long		call;
	pid_t		child;
	pid_t		caller;
	struct stack	truth;
};

static inline void stop_if(const struct subject *s, enum stop here)
{
	if (s->stop == here)
		raw_syscall(SYS_kill, getpid(), SIGSTOP, 0);
}

static opaque long make_call(void *subject)
{
	static const char * const argv[] = { "true", NULL };
	struct subject *s = subject;
	void *frames[16];
	int nr = backtrace(frames, ARRAY_SIZE(frames));

	for (int i = 1; i < nr; i++)
		s->truth.ips[s->truth.nr++] = (uintptr_t)frames[i];
	s->caller = getpid();
	stop_if(s, BEFORE_CALL);
	if (s->call == SYS_execve)
		return raw_syscall(SYS_execve, (long)"/bin/true", (long)argv, 0);
	return raw_syscall(s->call, 0, 0, 0);
}

static inline struct subject *map_subject(int fd)
{
	struct subject *s = mmap(NULL, sizeof(*s), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (s == MAP_FAILED)
		fail("cannot share memory with a process");
	return s;
}

static inline int run_subject(int fd)
{
	struct subject *s = map_subject(fd);
	void *plugin, *unused;

	stop_if(s, BEFORE_DLOPEN);
	plugin = dlopen(s->plugin, RTLD_NOW);
	return !plugin || ((through_t)dlsym(plugin, "through"))(make_call, s, &unused) < 0;
}

static inline void copy_file(const char *from, char *to, const char *name)
{
	static unsigned int count;
	struct plugin file;

	snprintf(to, PATH_MAX, "/dev/shm/unwind-%d-%s%u", getpid(), name, count++);
	file.bytes = read_file(from, &file.size);
	if (!file.bytes)
		fail("cannot read %s", from);
	write_plugin(to, &file, file.size);
	free(file.bytes);
}

/* Start the process on CPU 0, and wait until it has stopped. */
static inline struct subject *start_subject(enum stop stop, long call)
{
	int fd = memfd_create("subject", 0), status;
	struct subject *s;
	pid_t pid;

	if (ftruncate(fd, sizeof(*s)))
		fail("cannot grow a memfd");
	s = map_subject(fd);
	s->stop = stop;
	s->call = call;
	copy_file("/proc/self/exe", s->program, "program");
	copy_file(beside_program("plugin_big.so"), s->plugin, "plugin");
	pid = fork();
	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		pin_to_cpu(0);
		stop_if(s, BEFORE_FORK);
		pid = stop == BEFORE_FORK ? fork() : 0;
		if (pid)
			_exit(!!wait_for(pid));
		stop_if(s, BEFORE_EXEC);
		execl(s->program, "subject", "--subject", text("%d", fd), NULL);
		fail("cannot run %s", s->program);
	}
	close(fd);
	s->child = pid;
	if (stop != NOWHERE && (waitpid(pid, &status, WUNTRACED) != pid || !WIFSTOPPED(status)))
		fail("the process has not stopped");
	return s;
}

static inline void remove_files(const struct subject *s)
{
	unlink(s->program);
	unlink(s->plugin);
}

/* Let the process run to its end. Its files stay, and so do their tables. */
static inline void finish_subject(const struct subject *s)
{
	kill(s->child, SIGCONT);
	if (wait_for(s->child))
		fail("the process has failed");
}

/* The stack of the first sample of the caller in a recording that has stopped. */
static inline const struct stack *first_sample(const struct recording *r, const struct subject *s)
{
	for (unsigned int i = 0; i < r->nr_samples; i++) {
		if (r->samples[i].tid == s->caller)
			return r->samples[i].stack;
	}
	fail("the process has no sample");
}

#define SUBJECT_HARNESS_MAIN							\
	int main(int argc, char **argv)						\
	{									\
		if (argc == 3 && !strcmp(argv[1], "--subject"))			\
			return run_subject(atoi(argv[2]));			\
		return test_harness_run(argc, argv);				\
	}

#endif /* SUBJECT_H */
