/* SPDX-License-Identifier: GPL-2.0 */
/* Copying and mapping the libraries that are built from plugin.c, and calling through them. */
#ifndef PLUGINS_H
#define PLUGINS_H

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "fixture.h"

typedef long (*through_t)(step_t leaf, void *arg, void **return_address);

struct plugin {
	char		*bytes;
	size_t		size;
	size_t		function;	/* offsets in the file */
	size_t		tables;
	size_t		tables_size;
};

static Elf64_Phdr *find_phdr(const struct plugin *p, unsigned int type)
{
	Elf64_Phdr *phdr = (void *)(p->bytes + ((Elf64_Ehdr *)p->bytes)->e_phoff);

	while (phdr->p_type != type)
		phdr++;
	return phdr;
}

static inline struct plugin load(const char *name)
{
	const char *path = beside_program(text("plugin_%s.so", name));
	void *handle = dlopen(path, RTLD_NOW);
	struct plugin p = {};
	Elf64_Phdr *phdr;
	Dl_info info;

	p.bytes = read_file(path, &p.size);
	if (!handle || !p.bytes || !dladdr(dlsym(handle, "through"), &info))
		fail("cannot open %s", path);
	p.function = (char *)info.dli_saddr - (char *)info.dli_fbase;
	dlclose(handle);

	phdr = find_phdr(&p, PT_GNU_EH_FRAME);
	p.tables = phdr->p_offset;
	p.tables_size = phdr->p_filesz + 64;
	return p;
}

static inline void write_plugin(const char *path, const struct plugin *p, size_t size)
{
	int fd = open(path, O_WRONLY | O_CREAT, 0755);

	if (write(fd, p->bytes, size) != size || ftruncate(fd, size))
		fail("cannot write %s", path);
	close(fd);
}

/*
 * No table is kept of a file that may still be written to, until its last change is two
 * ticks old. Some file systems count seconds.
 */
static inline void let_settle(const char *path)
{
	struct stat status;

	usleep(!stat(path, &status) && status.st_ctim.tv_nsec ? 50000 : 1200000);
}

static inline void drop_tables(void)
{
	if (write_file("/proc/sys/vm/drop_caches", "2"))
		fail("cannot run the shrinkers");
}

/* The function needs no relocation, so mapping its page is enough. */
static inline through_t map_plugin(const char *path, const struct plugin *p, void *where)
{
	int fd = open(path, O_RDONLY);
	char *code = mmap(where, 2 * PAGE, PROT_READ | PROT_EXEC,
			  MAP_PRIVATE | (where ? MAP_FIXED : 0), fd, 0);

	if (code == MAP_FAILED)
		fail("cannot map %s", path);
	close(fd);
	return (void *)(code + p->function);
}

/*
 * Change both pages of a plugin. mprotect() compiles nothing, so a walk misses in a plugin
 * that becomes executable only after its tracer has started.
 */
static inline void set_executable(void *through, bool executable)
{
	char *start = (char *)through - (uintptr_t)through % PAGE - PAGE;

	if (mprotect(start, 2 * PAGE, PROT_READ | (executable ? PROT_EXEC : 0)))
		fail("cannot change the protection of a plugin");
}

static opaque long below_plugin(void *unused)
{
	FRAME();

	return SYSCALL_AT(3, SYS_getppid);
}

/* If the plugin has no frame pointer, only its rule finds the return address into this. */
static opaque long call_plugin(void *through)
{
	FRAME();
	unsigned int slot = enter_frame(NULL);

	return ((through_t)through)(below_plugin, NULL, (void **)&callers.ips[slot]);
}

static inline void record_afresh(struct recording *r)
{
	const struct tracer *tracer = r->tracer;

	tracer->close(r);
	*r = (struct recording) { tracer };
	RECORD(r, { ON_ENTER(SYS_getppid) }, ONE_TASK);
}

static inline void expect_whole(struct __test_metadata *_metadata, struct recording *r,
				through_t through)
{
	record_afresh(r);
	/* The second time, the rules may be compiled already. */
	for (int round = 0; round < 2; round++) {
		descend(10, call_plugin, through);
		asm volatile("" : "+r"(round));
	}
	STOP(r);
	EXPECT_TRUE(all_whole(r, 2));
}

/* The stack is whole, and once it has been walked, walking it again reads no file. */
static inline void expect_compiled(struct __test_metadata *_metadata, struct recording *r,
				   through_t through)
{
	long long misses;

	expect_whole(_metadata, r, through);
	misses = counter("table_misses");
	expect_whole(_metadata, r, through);
	EXPECT_EQ(misses, counter("table_misses"));
}

static inline void expect_cut(struct __test_metadata *_metadata, struct recording *r,
			      through_t through)
{
	record_afresh(r);
	descend(10, call_plugin, through);
	STOP(r);
	EXPECT_EQ(1, r->nr_records);
	EXPECT_EQ(0, count_with(r, 0, 1, noted));
}

#define EXPECT_WHOLE(through)	expect_whole(_metadata, &self->r, through)
#define EXPECT_CUT(through)	expect_cut(_metadata, &self->r, through)
#define EXPECT_COMPILED(through) expect_compiled(_metadata, &self->r, through)

#endif /* PLUGINS_H */
