/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_ELF_H
#define _UNWIND_ELF_H

#include "image.h"

bool unwind_elf_open(struct unwind_image *image);
void unwind_open_as_code(struct unwind_image *image, u64 size);
bool unwind_elf_segment(struct unwind_image *image, unsigned int i, bool code,
			struct unwind_cursor *segment);
struct unwind_cursor unwind_elf_cursor(struct unwind_image *image, u64 address);
struct unwind_cursor unwind_elf_section(struct unwind_image *image, const char *name);
struct unwind_span unwind_elf_code_span(struct unwind_image *image);
bool unwind_elf_is_data(struct unwind_image *image, u64 start, u64 end);

#endif /* _UNWIND_ELF_H */
