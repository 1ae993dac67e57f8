// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's walker, libgcc and libunwind on one stack without frame pointers,
 * in nanoseconds for each frame. All three must find the same frames.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <unwind.h>

#include "../chain.h"
#include "memory_image.h"
#include "walk/code.h"

#define MAX_FRAMES	(CHAIN_DEPTH + 16)

struct frames {
	unsigned int	nr;
	unsigned long	ips[MAX_FRAMES];
};

int sysctl_unwind_user_tables = 1;
int sysctl_unwind_user_heuristics = 1;
unsigned long unwind_table_generation;

static struct unwind_cached_rule rules[UNWIND_CACHED_RULES];
static struct unwind_cache cache;
static int (*unw_backtrace)(void **buffer, int size);

bool unwind_stack_cache(struct unwind_walk *w, unsigned long addr)
{
	return addr - cache.stack_start < cache.stack_size;
}

enum unwind_user_end unwind_stack_read(struct unwind_walk *w, unsigned long addr,
				       unsigned long *word)
{
	if (!unwind_stack_cache(w, addr))
		return UNWIND_END_UNREADABLE;
	*word = *(unsigned long *)addr;
	return UNWIND_CONTINUE;
}

/* Compile the whole file at @addr. In these files, the address of code is its offset. */
const struct unwind_code *unwind_code_get(struct unwind_walk *w, unsigned long addr,
					  struct unwind_mapping *map)
{
	struct memory_image file;
	struct unwind_table *table;
	struct stat status;
	Dl_info info;
	int fd;

	fd = dladdr((void *)addr, &info) ? open(info.dli_fname, O_RDONLY) : -1;
	if (fd < 0 || fstat(fd, &status) ||
	    !memory_image_open(&file, mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0),
			       status.st_size))
		abort();
	close(fd);

	table = calloc(1, sizeof(*table) + file.nr_chunks * sizeof(*table->chunks));
	for (unsigned int i = 0; i < file.nr_chunks; i++)
		table->chunks[i] = memory_image_chunk(&file, i * UNWIND_CHUNK_SIZE);
	cache.codes[cache.nr_codes] = (struct unwind_code) {
		(uintptr_t)info.dli_fbase, status.st_size, (uintptr_t)info.dli_fbase, table,
		file.nr_chunks,
	};
	return &cache.codes[cache.nr_codes++];
}

/* Files and mappings do not change here. */
void unwind_code_revalidate(struct unwind_walk *w)
{
	unwind_code_check(&cache);
}

/* No walk here compiles a table, so this is never called. */
void unwind_code_close(struct unwind_walk *w)
{
	abort();
}

/* No code here is generated, so this is never called either. */
void unwind_generated_fast_path(struct unwind_walk *w)
{
	abort();
}

/* Every frame here has a rule. After the first walk, this only finds the outermost frame. */
enum unwind_user_end unwind_find_caller(struct unwind_walk *w, struct unwind_frame *caller)
{
	unsigned long addr = unwind_code_address(&w->frame);
	const struct unwind_code *code;

	if (w->frame.answer == UNWIND_NOT_ASKED) {
		code = unwind_code_find(&cache, addr) ?: unwind_code_get(w, addr, NULL);
		w->frame.rule = *unwind_chunk_lookup(unwind_code_chunk(code, addr),
						     addr - code->bias);
	}
	return unwind_step(w, &w->frame.rule, caller);
}

static __attribute__((__noinline__)) void with_walker(struct frames *frames)
{
	struct unwind_user_regs regs;
	struct unwind_walk w;

	memset(&regs, 0, offsetof(struct unwind_user_regs, gpr));
	regs.word_size = 8;
	asm volatile("lea (%%rip), %0; mov %%rsp, %1; mov %%rbp, %2"
		     : "=&a"(regs.ip), "=&c"(regs.sp), "=&d"(regs.fp));
	unwind_walk_start(&w, current, NULL, &regs, &cache, UNWIND_SLEEPING);
	unwind_walk_finish(&w, unwind_walk_run(&w, frames->ips, MAX_FRAMES));
	frames->nr = w.nr;
}

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *arg)
{
	struct frames *frames = arg;

	frames->ips[frames->nr] = _Unwind_GetIP(context);
	frames->nr += frames->ips[frames->nr] != 0;
	return _URC_NO_REASON;
}

static __attribute__((__noinline__)) void with_libgcc(struct frames *frames)
{
	frames->nr = 0;
	_Unwind_Backtrace(add_frame, frames);
	asm volatile("");
}

static __attribute__((__noinline__)) void with_libunwind(struct frames *frames)
{
	frames->nr = unw_backtrace((void **)frames->ips, MAX_FRAMES);
}

static double nanoseconds(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1e9 + time.tv_nsec;
}

static long compare(void)
{
	static void (* const walkers[])(struct frames *) = {
		with_walker, with_libgcc, with_libunwind,
	};
	static struct frames frames[3];

	for (unsigned int i = 0; i < 3; i++) {
		double least = 1e18;

		for (unsigned int run = 0; run < 50; run++) {
			double start = nanoseconds(), took;

			for (unsigned int walk = 0; walk < 100; walk++)
				walkers[i](&frames[i]);
			took = nanoseconds() - start;
			least = took < least ? took : least;
		}
		/* The first two frames are each walker's own. */
		if (frames[i].nr != frames[0].nr ||
		    memcmp(frames[i].ips + 2, frames[0].ips + 2, (frames[0].nr - 2) * sizeof(long)))
			return 1;
		printf(" %.1f", least / 100 / frames[i].nr);
	}
	return 0;
}

int main(int argc, char **argv)
{
	/* Not linked, or its _Unwind_Backtrace() would stand in for libgcc's. */
	void *libunwind = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);
	pthread_attr_t attr;

	if (!libunwind) {
		fprintf(stderr, "%s\n", dlerror());
		return 2;
	}
	unw_backtrace = dlsym(libunwind, "unw_backtrace");
	pthread_getattr_np(pthread_self(), &attr);
	unwind_cache_init(&cache);
	cache.rules = rules;
	pthread_attr_getstack(&attr, (void **)&cache.stack_start, &cache.stack_size);

	puts("depth walker libgcc libunwind");
	for (unsigned int depth = 8; depth <= 512; depth *= 4) {
		printf("%u", depth);
		if (run_chain(chain_no_fp, depth, compare)) {
			fprintf(stderr, "\nthe walkers disagree\n");
			return 1;
		}
		putchar('\n');
	}
	return 0;
}
