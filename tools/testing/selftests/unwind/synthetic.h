/* SPDX-License-Identifier: GPL-2.0 */
/* Libraries of any size, made of copies of one function, and samples below their functions. */
#ifndef SYNTHETIC_H
#define SYNTHETIC_H

#include "fuse.h"
#include "immediate.h"
#include "library.h"

#define KB		1024UL
#define MB		(1024 * KB)
/* The code that the kernel compiles at once. */
#define CHUNK		(32 * KB)
#define MAX_HOPS	100

LIBRARY(model, PLAIN_CIE, PLAIN_RULES,
	PUSH_FRAME HOP LABEL(model_return) POP_FRAME LABEL(model_end));
extern const char model_return[], model_end[];

/* In a LIBRARY(), the CIE follows an .eh_frame_hdr with one entry. */
#define MODEL_CIE	(model + 20)
#define MODEL_FUNCTION	(model + LIBRARY_CODE)

/**
 * struct synthetic - a library, whose file offsets are also its link-time addresses
 * @text: the size of .text, which starts at the second page
 * @stride: the distance between two functions; 64 by default
 * @hole: the bytes at the start of .text that have no function, and are a hole in the file
 * @data: the size of .rodata, a hole that follows .text in the executable segment
 * @heavy: neighbouring functions have different CIEs, which are nearly as large as allowed
 * @unsorted: .eh_frame_hdr has no search table, so .eh_frame must be scanned
 * @bytes: the contents, which build() fills in with the rest
 * @size: their size
 * @index: the offset of .eh_frame_hdr, which shares no page with the code
 * @entries: the offset of the first FDE
 */
struct synthetic {
	size_t	text, stride, hole, data;
	bool	heavy, unsorted;
	char	*bytes;
	size_t	size, index, entries;
};

static inline size_t record_size(const char *record)
{
	return 4 + *(const uint32_t *)record;
}

static inline void build_headers(struct synthetic *lib)
{
	static const char names[] = "\0.text\0.rodata\0.shstrtab";
	size_t code = lib->text + lib->data, rest = lib->size - lib->index;
	size_t data = PAGE + lib->text, at = lib->index;
	size_t index_size = 12 + (lib->unsorted ? 0 : (lib->text - lib->hole) / lib->stride * 8);
	struct headers {
		Elf64_Ehdr	header;
		Elf64_Phdr	segments[3];
		Elf64_Shdr	sections[4];
	} headers = {
		.header = {
			.e_ident = { ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
			.e_type = ET_DYN, .e_machine = LIBRARY_MACHINE, .e_version = EV_CURRENT,
			.e_ehsize = sizeof(Elf64_Ehdr), .e_phoff = sizeof(Elf64_Ehdr),
			.e_phentsize = sizeof(Elf64_Phdr), .e_phnum = 3,
			.e_shoff = __builtin_offsetof(struct headers, sections),
			.e_shentsize = sizeof(Elf64_Shdr), .e_shnum = 4, .e_shstrndx = 3,
		},
		.segments = {
			{ PT_LOAD, PF_R | PF_X, PAGE, PAGE, PAGE, code, code, PAGE },
			{ PT_LOAD, PF_R, at, at, at, rest, rest, PAGE },
			{ PT_GNU_EH_FRAME, PF_R, at, at, at, index_size, index_size, 4 },
		},
		.sections = {
			{},
			{ 1, SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, PAGE, PAGE, lib->text },
			{ 7, SHT_PROGBITS, SHF_ALLOC, data, data, lib->data },
			{ 15, SHT_STRTAB, 0, 0, sizeof(headers), sizeof(names) },
		},
	};

	memcpy(mempcpy(lib->bytes, &headers, sizeof(headers)), names, sizeof(names));
}

static inline struct synthetic *build(struct synthetic shape)
{
	struct synthetic *lib = memcpy(malloc(sizeof(shape)), &shape, sizeof(shape));
	const char *fde = MODEL_CIE + record_size(MODEL_CIE);
	size_t cie_size = lib->heavy ? 120000 : record_size(MODEL_CIE), cies, nr;
	int32_t *index;

	lib->stride = lib->stride ?: 64;
	nr = (lib->text - lib->hole) / lib->stride;
	lib->index = (PAGE + lib->text + lib->data + PAGE - 1) & -PAGE;
	cies = lib->index + 12 + (lib->unsorted ? 0 : 8 * nr);
	lib->entries = cies + 2 * cie_size;
	lib->size = lib->entries + nr * record_size(fde) + 4;
	lib->bytes = mmap(NULL, lib->size, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (lib->bytes == MAP_FAILED)
		fail("no memory for a library");
	build_headers(lib);

	index = (int32_t *)(lib->bytes + lib->index);
	memcpy(index, lib->unsorted ? "\x01\x1b\xff\xff" : model, 4);
	index[1] = cies - lib->index - 4;
	index[2] = nr;
	/* The zeroes that pad a heavy CIE are DW_CFA_nop. */
	for (size_t at = cies; at < lib->entries; at += cie_size) {
		memcpy(lib->bytes + at, MODEL_CIE, record_size(MODEL_CIE));
		*(uint32_t *)(lib->bytes + at) = cie_size - 4;
	}
	for (size_t i = 0; i < nr; i++) {
		size_t function = PAGE + lib->hole + i * lib->stride;
		size_t at = lib->entries + i * record_size(fde);
		int32_t *entry = memcpy(lib->bytes + at, fde, record_size(fde));

		memcpy(lib->bytes + function, MODEL_FUNCTION, model_end - MODEL_FUNCTION);
		entry[1] = at + 4 - cies - (lib->heavy ? i % 2 * cie_size : 0);
		entry[2] = function - (at + 8);
		if (!lib->unsorted) {
			index[3 + 2 * i] = function - lib->index;
			index[4 + 2 * i] = at - lib->index;
		}
	}
	return lib;
}

#define BUILD(...)	build((struct synthetic){ __VA_ARGS__ })

static inline void write_to(int fd, const struct synthetic *lib)
{
	const size_t parts[][2] = {
		{ 0, PAGE }, { PAGE + lib->hole, PAGE + lib->text }, { lib->index, lib->size },
	};

	for (unsigned int i = 0; i < ARRAY_SIZE(parts); i++) {
		size_t at = parts[i][0], size = parts[i][1] - at;

		if (pwrite(fd, lib->bytes + at, size, at) != size)
			fail("cannot write a library");
	}
}

static inline void save_as(const char *path, const struct synthetic *lib)
{
	int fd = open(path, O_WRONLY | O_CREAT, 0755);

	write_to(fd, lib);
	close(fd);
}

#define IN_MEMORY	"/dev/shm"
#define ON_DISK		(getenv("TMPDIR") ?: "/tmp")

/* Write a file without a name in @directory, and return it open only for reading. */
static inline int save_in(const char *directory, const struct synthetic *lib)
{
	const char *path = text("%s/unwind-%d-synthetic", directory, getpid());
	int fd;

	save_as(path, lib);
	fd = open(path, O_RDONLY);
	unlink(path);
	return fd;
}

/* Drop the pages of a file from the page cache, as far as they are not mapped. */
static inline void evict_pages(int fd)
{
	fsync(fd);
	posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
}

/* A FUSE server of @lib, whose manner applies to .eh_frame_hdr and .eh_frame. */
static inline struct server *server_of(const struct synthetic *lib, enum manner manner)
{
	struct server *s = new_server("small", manner);

	s->plugin.bytes = lib->bytes;
	s->plugin.size = lib->size;
	s->tables = lib->index;
	return s;
}

/* Map the executable segment. Running it reads no other page of the file. */
static inline char *map_segment(int fd, const struct synthetic *lib, int protection)
{
	char *code = mmap(NULL, lib->text + lib->data, protection, MAP_PRIVATE, fd, PAGE);

	if (code == MAP_FAILED || madvise(code, lib->text + lib->data, MADV_RANDOM))
		fail("cannot map a library");
	return code;
}

/* Under an immediate tracer, this compiles the library. */
static inline char *map_code(int fd, const struct synthetic *lib)
{
	return map_segment(fd, lib, PROT_READ | PROT_EXEC);
}

/* This compiles nothing, so the first walk misses unless a tracer starts in between. */
static inline char *map_cold(int fd, const struct synthetic *lib)
{
	char *code = map_segment(fd, lib, PROT_READ);

	if (mprotect(code, lib->text + lib->data, PROT_READ | PROT_EXEC))
		fail("cannot make a library executable");
	return code;
}

/* Map a new copy of @lib with one of these two. */
static inline char *map_copy(const char *directory, const struct synthetic *lib,
			     char *(*map)(int fd, const struct synthetic *lib))
{
	int fd = save_in(directory, lib);
	char *code = map(fd, lib);

	close(fd);
	return code;
}

/* Each function calls the next, and the leaf makes the system call. */
struct route {
	unsigned int	nr;
	char		*functions[MAX_HOPS + 1];
	struct call	call;
};

static __thread struct call *leaf_call;

static opaque long end_route(void *unused)
{
	NOTE();
	return raw_syscall(leaf_call->nr, leaf_call->a, leaf_call->b, leaf_call->c);
}

static opaque long follow_route(void *arg)
{
	FRAME();
	struct route *route = arg;

	enter_frame(NULL);
	for (unsigned int i = 0; i < route->nr; i++)
		enter_frame(route->functions[i] + (model_return - MODEL_FUNCTION));
	route->functions[route->nr] = (char *)end_route;
	leaf_call = &route->call;
	return ((step_t)route->functions[0])(route->functions + 1);
}

/* Note the callers and make @call, below @nr functions of synthetic libraries. */
static inline void call_below(char * const *functions, unsigned int nr, struct call call)
{
	struct route route = { nr, .call = call };

	memcpy(route.functions, functions, nr * sizeof(*functions));
	descend(3, follow_route, &route);
}

/* Start a new recording of this task's calls of getppid(). */
static inline void start_sampling(struct recording *r, bool immediate)
{
	perf_tracer.close(r);
	*r = (struct recording) { &perf_tracer };
	RECORD(r, { ON_ENTER(SYS_getppid) }, ONE_TASK, .immediate = immediate,
	       .no_kernel_frames = true);
}

/* Is the stack of that recording's last sample whole? There must be a new one. */
static inline bool last_is_whole(struct recording *r)
{
	size_t before = r->records.nr;
	const struct record *last;
	struct stack got;

	perf_collect(r);
	if (r->records.nr == before)
		fail("there is no sample");
	last = r->records.all[r->records.nr - 1];
	got.nr = last->nr;
	memcpy(got.ips, last->ips, got.nr * sizeof(*got.ips));
	return has_frames(&got, 1, noted);
}

/* Take one sample below @nr functions. Is its stack whole? */
static inline bool whole_below(struct recording *r, char * const *functions, unsigned int nr)
{
	call_below(functions, nr, (struct call){ SYS_getppid });
	return last_is_whole(r);
}

static inline bool whole_in(struct recording *r, char *function)
{
	return whole_below(r, &function, 1);
}

/* An immediate walk may miss once. */
static inline bool whole_by_the_second(struct recording *r, char * const *functions,
				       unsigned int nr)
{
	return whole_below(r, functions, nr) || whole_below(r, functions, nr);
}

/* In a child of the test: become @user, with a recording and noted callers of its own. */
static inline struct recording *sample_as(uid_t user, bool immediate)
{
	struct recording *r = calloc(1, sizeof(*r));

	noted = new_stack();
	start_sampling(r, immediate);
	if (setuid(user) || prctl(PR_SET_DUMPABLE, 1) || prctl(PR_SET_PDEATHSIG, SIGKILL))
		fail("cannot become user %u", user);
	return r;
}

/* Count the hits of the kprobe "work" in this task, or with @cpu in all tasks there. */
static inline int count_hits(int cpu)
{
	struct perf_event_attr attr = event_attr("unwind/work");

	attr.sample_period = 0;
	attr.sample_type = 0;
	attr.disabled = 0;
	return open_event(&attr, cpu < 0 ? 0 : -1, cpu);
}

static inline uint64_t hits_of(int fd)
{
	uint64_t hits = 0;

	if (fd >= 0 && read(fd, &hits, sizeof(hits)) != sizeof(hits))
		fail("cannot read a counter");
	close(fd);
	return hits;
}

/* A fixture for the immediate walk alone, with the default settings. */
#define DEFAULTS_FIXTURE(name, cleanup)						\
	WALKS_FIXTURE(name, cleanup)						\
	FIXTURE_VARIANT_ADD(name, immediate) { true, true }

#define NEEDS_FUSE() do {							\
	if (access("/dev/fuse", F_OK))						\
		SKIP(return, "needs FUSE");					\
} while (0)

#endif /* SYNTHETIC_H */
