// SPDX-License-Identifier: GPL-2.0
/* The temporary memory of tasks that compile at once is bounded, and charged to their cgroup. */
#include <pthread.h>

#include "synthetic.h"

#define MAX_THREADS	4096

static char *cgroup;

static void leave_cgroup(void)
{
	if (cgroup && !write_file(CGROUPS "/cgroup.procs", "0"))
		rmdir(cgroup);
}

WALKS_FIXTURE(compilers, leave_cgroup())
FIXTURE_VARIANT_ADD(compilers, deferred) { false, true };

static pthread_barrier_t barrier;
static unsigned int finished;
static char *warm;

/* The first sample allocates what the thread keeps. */
static void *sample_in(void *function)
{
	call_below(&warm, 1, (struct call){ SYS_getppid });
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	call_below((char **)&function, 1, (struct call){ SYS_getppid });
	__atomic_add_fetch(&finished, 1, __ATOMIC_RELAXED);
	pthread_barrier_wait(&barrier);
	return NULL;
}

/*
 * Have @nr threads miss in different chunks. The server answers only as far as the first FDEs,
 * so they are stuck in the middle of compiling. Returns by how much @measure rose at most.
 */
static long long peak_of(struct recording *r, unsigned int nr, long long (*measure)(void))
{
	struct synthetic *lib = BUILD(4 * MB);
	struct server *s = server_of(lib, RESPOND);
	static pthread_t threads[MAX_THREADS];
	long long before, peak = 0;
	pthread_attr_t attr;
	char *code;
	int fd;

	s->tables = (lib->entries + 256 * KB) / PAGE * PAGE;
	fd = open_from(s);
	code = map_code(fd, lib);
	warm = map_copy(IN_MEMORY, BUILD(PAGE), map_code);
	RECORD(r, { ON_ENTER(SYS_getppid) }, .pages = 1);
	/* This creates the table, which may need any part of the file. */
	call_below(&code, 1, (struct call){ SYS_getppid });
	evict_pages(fd);
	if (read(fd, malloc(s->tables), s->tables) != s->tables)
		fail("cannot read the file");
	s->manner = HANG;

	pthread_barrier_init(&barrier, NULL, nr + 1);
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, 256 * KB);
	for (unsigned int i = 0; i < nr; i++) {
		if (pthread_create(&threads[i], &attr, sample_in, code + 2 * MB + i % 64 * CHUNK))
			fail("cannot start a thread");
	}
	pthread_barrier_wait(&barrier);
	sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 });
	before = measure();
	pthread_barrier_wait(&barrier);
	while (__atomic_load_n(&finished, __ATOMIC_RELAXED) < nr) {
		long long rise = measure() - before;

		peak = rise > peak ? rise : peak;
		usleep(50000);
	}
	pthread_barrier_wait(&barrier);
	for (unsigned int i = 0; i < nr; i++)
		pthread_join(threads[i], NULL);
	if (!s->delays)
		fail("no thread has waited for the file");
	kill_and_wait(s->pid);
	return peak;
}

static long long kernel_memory(void)
{
	return (read_number("/proc/meminfo", "SUnreclaim:") +
		read_number("/proc/meminfo", "VmallocUsed:")) * KB;
}

/* Four tasks of one user may compile at once, and each needs no more than a few megabytes. */
TEST_F(compilers, memory_of_4096_threads_is_bounded)
{
	NEEDS_FUSE();
	EXPECT_GT(16 * MB, peak_of(&self->r, MAX_THREADS, kernel_memory));
}

static long long kernel_memory_of_cgroup(void)
{
	/* Statistics are brought up to date only once enough has changed. */
	munmap(mmap(NULL, 512 * PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1,
		    0), 512 * PAGE);
	return read_number(text("%s/memory.stat", cgroup), "kernel ");
}

TEST_F(compilers, memory_is_charged)
{
	NEEDS_FUSE();
	cgroup = strdup(text(CGROUPS "/unwind-%d", getpid()));
	if (write_file(CGROUPS "/cgroup.subtree_control", "+memory") || mkdir(cgroup, 0700))
		SKIP(return, "needs the memory controller on cgroup2");
	ASSERT_EQ(0, write_file(text("%s/cgroup.procs", cgroup), "0"));
	EXPECT_LT(128 * KB, peak_of(&self->r, 4, kernel_memory_of_cgroup));
}

TEST_HARNESS_MAIN
