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
#include "tables/rule_cache.h"
#include "walk.h"

#define MAX_FRAMES	(CHAIN_DEPTH + 16)

struct frames {
	unsigned int	nr;
	unsigned long	ips[MAX_FRAMES];
};

static struct mm_struct mm;
static struct unwind_vma_cache memo;
static char *stack_start;
static size_t stack_size;
static int (*unw_backtrace)(void **buffer, int size);

enum unwind_user_end unwind_stack_read(struct unwind_walk *w, unsigned long addr,
				       unsigned long *word)
{
	memo.stack_start = (uintptr_t)stack_start;
	memo.stack_size = stack_size;
	if (addr - memo.stack_start >= stack_size)
		return UNWIND_END_UNREADABLE;
	*word = *(unsigned long *)addr;
	return UNWIND_GO_ON;
}

/* The cold path, which is not timed. In these files, code has its offset for its address. */
bool unwind_code_rule(struct unwind_walk *w, unsigned long addr, struct unwind_rule *rule)
{
	struct unwind_file_id id = {};
	struct unwind_code *code;
	struct memory_image file;
	struct stat status;
	Dl_info info;
	void *bytes;
	int fd;

	fd = dladdr((void *)addr, &info) ? open(info.dli_fname, O_RDONLY) : -1;
	if (fd < 0 || fstat(fd, &status) || !unwind_cache_allocate())
		return false;
	id.object = (uintptr_t)info.dli_fbase;
	id.size = status.st_size;
	for (code = memo.codes; code < memo.codes + memo.nr_codes; code++) {
		if (code->start == id.object)
			break;
	}
	memo.nr_codes += code == memo.codes + memo.nr_codes;
	*code = (struct unwind_code) { id.object, id.size };
	code->key = unwind_cache_file_key(&id);

	bytes = mmap(NULL, id.size, PROT_READ, MAP_PRIVATE, fd, 0);
	memory_image_init(&file, bytes, id.size, 8);
	if (!unwind_elf_rule(&file.image, addr - code->start, rule))
		*rule = unwind_rule_fp(8);
	unwind_cache_insert(code->key + addr - code->start, rule);
	munmap(bytes, id.size);
	close(fd);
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
	unwind_walk_start(&w, current, &mm, &regs, &memo);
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
