/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_FILE_H
#define _UNWIND_FILE_H

#include <linux/types.h>

struct file;
struct folio;

struct folio *unwind_file_folio(struct file *file, pgoff_t index, unsigned long deadline);

#endif /* _UNWIND_FILE_H */
