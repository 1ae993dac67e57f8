/* SPDX-License-Identifier: GPL-2.0 */
/* Libraries of one function, whose .eh_frame is written byte by byte and passes no linker. */
#ifndef LIBRARY_H
#define LIBRARY_H

#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../kselftest.h"
#include "util.h"

/* A library's contents have .eh_frame_hdr and .eh_frame first, and then the function. */
#define LIBRARY_CODE	128
#define LIBRARY_SIZE	256

/*
 * PUSH_FRAME makes a frame of 16 bytes, and leaves data in the frame pointer. HOP calls the
 * function that its argument points at, with a pointer to the next one.
 */
#ifdef __aarch64__
#define LIBRARY_MACHINE	EM_AARCH64
#define DWARF_FP	"29"
#define DWARF_RA	"30"
#define DWARF_SP	"31"
#define ENTRY_RULES	".byte 0x0c, 31, 0;"
#define PUSH_FRAME	"stp x29, x30, [sp, -16]!; 7: mov x29, 3;"
#define POP_FRAME	"ldp x29, x30, [sp], 16; 8: ret;"
#define HOP		"ldr x9, [x0], 8; blr x9;"
#else
#define LIBRARY_MACHINE	EM_X86_64
#define DWARF_FP	"6"
#define DWARF_RA	"16"
#define DWARF_SP	"7"
#define ENTRY_RULES	".byte 0x0c, 7, 8, 0x90, 1;"
#define PUSH_FRAME	"push %rbp; 7: mov $3, %ebp;"
#define POP_FRAME	"pop %rbp; 8: ret;"
#define HOP		"add $8, %rdi; call *-8(%rdi);"
#endif

/* The factors for code and data, and the column of the return address. */
#define CIE_FACTORS	".byte 1, 0x78, " DWARF_RA ";"
#define PLAIN_CIE	".byte 1; .asciz \"zR\";" CIE_FACTORS ".byte 1, 0x1b;"

/* The rules from label 7 on, and those of the whole function. Label 5 is its start. */
#define SAVED_RULES	".byte 0x80 + " DWARF_FP ", 2, 0x80 + " DWARF_RA ", 1;"
#define PUSHED_RULES	".byte 0x0e, 16;" SAVED_RULES
#define POPPED_RULES	ENTRY_RULES ".byte 0xc0 + " DWARF_FP ", 0xc0 + " DWARF_RA ";"
#define PLAIN_RULES	".byte 2, 7f - 5f;" PUSHED_RULES ".byte 2, 8f - 7f;" POPPED_RULES

/* @cie goes from the version to the augmentation data, which must ask for pcrel and sdata4. */
#define LIBRARY(name, cie, rules, code)							\
	extern const char name[];							\
	asm(".pushsection .rodata; .p2align 4;" LABEL(name)				\
	    "1: .byte 1, 0x1b, 0x03, 0x3b; .long 2f - ., 1, 5f - 1b, 3f - 1b;"		\
	    "2: .long 3f - 2b - 4, 0;" cie ENTRY_RULES ".p2align 2;"			\
	    "3: .long 4f - 3b - 4; .long . - 2b; .long 5f - .; .long 6f - 5f; .byte 0;"	\
	    rules ".p2align 2; 4: .long 0; .org 1b + " NUMBER(LIBRARY_CODE) ";"		\
	    "5:" code "6: .org 1b + " NUMBER(LIBRARY_SIZE) "; .popsection")

struct library {
	Elf64_Ehdr	header;
	Elf64_Phdr	segments[2];
	char		contents[LIBRARY_SIZE];
};

/* Returns a new file, which is open for writing. */
static inline int write_library(const char *contents)
{
	const size_t tables = __builtin_offsetof(struct library, contents);
	struct library file = {
		.header = {
			.e_ident = { ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
			.e_type = ET_DYN, .e_machine = LIBRARY_MACHINE, .e_version = EV_CURRENT,
			.e_ehsize = sizeof(Elf64_Ehdr), .e_phoff = sizeof(Elf64_Ehdr),
			.e_phentsize = sizeof(Elf64_Phdr), .e_phnum = 2,
		},
		.segments = {
			{ PT_LOAD, PF_R | PF_X, 0, 0, 0, sizeof(file), sizeof(file), PAGE },
			{ PT_GNU_EH_FRAME, PF_R, tables, tables, tables, 20, 20, 4 },
		},
	};
	int fd = memfd_create("library", 0);

	__builtin_memcpy(file.contents, contents, LIBRARY_SIZE);
	if (write(fd, &file, sizeof(file)) != sizeof(file))
		fail("cannot write a library");
	return fd;
}

/* Write a new file, map it, and return its function. */
static inline void *map_library(const char *contents)
{
	int fd = write_library(contents);
	struct library *file = mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);

	if (file == MAP_FAILED)
		fail("cannot map a library");
	close(fd);
	return file->contents + LIBRARY_CODE;
}

#endif /* LIBRARY_H */
