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
#include "code.h"
#include "memory_image.h"

#define MAX_FRAMES	(CHAIN_DEPTH + 16)

struct frames {
	unsigned int	nr;
	unsigned long	ips[MAX_FRAMES];
};

struct unwind_rule unwind_fallback_rules[2];
unsigned long unwind_table_generation;

static struct unwind_cached_rule rules[UNWIND_CACHED_RULES];
static struct unwind_vma_cache vmas = { .rules = rules };
static char *stack_start;
static size_t stack_size;
static int (*unw_backtrace)(void **buffer, int size);

enum unwind_user_end unwind_stack_read(struct unwind_walk *w, unsigned long addr,
				       unsigned long *word)
{
	vmas.stack_start = (uintptr_t)stack_start;
	vmas.stack_size = stack_size;
	if (addr - vmas.stack_start >= stack_size)
		return UNWIND_END_UNREADABLE;
	*word = *(unsigned long *)addr;
	return UNWIND_CONTINUE;
}

/* Compile the whole file at @addr. In these files, the address of code is its offset. */
static const struct unwind_code *compile_file(unsigned long addr)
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
	vmas.codes[vmas.nr_codes] = (struct unwind_code) {
		(uintptr_t)info.dli_fbase, status.st_size, (uintptr_t)info.dli_fbase,
		file.nr_chunks, table,
	};
	return &vmas.codes[vmas.nr_codes++];
}

/* The slow path, which only the first walk takes. */
bool unwind_code_rule(struct unwind_walk *w, unsigned long addr, struct unwind_rule *rule)
{
	const struct unwind_code *code = unwind_code_find(&vmas, addr) ?: compile_file(addr);
	const struct unwind_rule *found;

	if (!unwind_code_lookup(code, addr, unwind_walk_abi(w), &found))
		abort();
	*rule = *found;
	return true;
}

static __attribute__((__noinline__)) void with_walker(struct frames *frames)
{
	struct unwind_user_regs regs;
	struct unwind_walk w;

	memset(&regs, 0, offsetof(struct unwind_user_regs, gpr));
	regs.word_size = 8;
	asm volatile("lea (%%rip), %0; mov %%rsp, %1; mov %%rbp, %2"
		     : "=&a"(regs.ip), "=&c"(regs.sp), "=&d"(regs.fp));
	unwind_walk_start(&w, current, NULL, &regs, &vmas, false);
	unwind_walk_run(&w, frames->ips, MAX_FRAMES);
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
	pthread_attr_getstack(&attr, (void **)&stack_start, &stack_size);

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
