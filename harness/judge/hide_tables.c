// SPDX-License-Identifier: GPL-2.0
/* hide_tables FILE...: change 64-bit ELF files so that no unwinder finds their tables. */
#include <elf.h>
#include <err.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#ifndef PT_GNU_SFRAME
#define PT_GNU_SFRAME	0x6474e554
#endif

static void hide(char *file)
{
	const Elf64_Ehdr *header = (void *)file;
	Elf64_Phdr *segments = (void *)(file + header->e_phoff);
	const Elf64_Shdr *sections = (void *)(file + header->e_shoff);

	for (int i = 0; i < header->e_phnum; i++) {
		if (segments[i].p_type == PT_GNU_EH_FRAME || segments[i].p_type == PT_GNU_SFRAME)
			segments[i].p_type = PT_NULL;
	}
	for (int i = 0; i < header->e_shnum; i++) {
		char *name = file + sections[header->e_shstrndx].sh_offset + sections[i].sh_name;

		if (!strncmp(name, ".eh_frame", strlen(".eh_frame")) || !strcmp(name, ".sframe"))
			name[1] = '_';
	}
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		int fd = open(argv[i], O_RDWR);
		struct stat stat;
		char *file;

		if (fd < 0 || fstat(fd, &stat))
			err(1, "%s", argv[i]);
		file = mmap(NULL, stat.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
		if (file == MAP_FAILED)
			err(1, "%s", argv[i]);
		if (memcmp(file, ELFMAG, SELFMAG) || file[EI_CLASS] != ELFCLASS64)
			errx(1, "%s is not a 64-bit ELF file", argv[i]);
		hide(file);
		munmap(file, stat.st_size);
		close(fd);
	}
	return 0;
}
