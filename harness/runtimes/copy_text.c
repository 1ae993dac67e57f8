// SPDX-License-Identifier: GPL-2.0
/*
 * A library for LD_PRELOAD. It moves the text of the program and of its libraries to anonymous
 * memory, as servers do to get huge pages. perf does not report that, so the judge sees the files.
 */
#include <err.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int move_text(struct dl_phdr_info *file, size_t info_size, void *unused)
{
	for (int i = 0; i < file->dlpi_phnum && !strstr(file->dlpi_name, "vdso"); i++) {
		const ElfW(Phdr) *segment = &file->dlpi_phdr[i];
		size_t before = segment->p_vaddr % getpagesize(), size = before + segment->p_memsz;
		char *text = (char *)file->dlpi_addr + segment->p_vaddr - before, *copy;

		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
			continue;
		copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		if (copy == MAP_FAILED ||
		    mprotect(memcpy(copy, text, size), size, PROT_READ | PROT_EXEC) ||
		    mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, text) == MAP_FAILED)
			err(1, "cannot move the text of '%s'", file->dlpi_name);
	}
	return 0;
}

static __attribute__((__constructor__)) void move_all(void)
{
	dl_iterate_phdr(move_text, NULL);
}
