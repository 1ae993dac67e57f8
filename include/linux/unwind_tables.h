/* SPDX-License-Identifier: GPL-2.0 */
/* The hooks that keep what the unwinder knows of files in step with them. */
#ifndef _LINUX_UNWIND_TABLES_H
#define _LINUX_UNWIND_TABLES_H

#include <linux/types.h>

struct inode;
struct mm_struct;
struct vm_area_struct;

#ifdef CONFIG_UNWIND_USER
void unwind_file_forget(struct inode *inode);
bool unwind_file_is_reader(void);
#else
static inline void unwind_file_forget(struct inode *inode) { }
static inline bool unwind_file_is_reader(void) { return false; }
#endif

#ifdef CONFIG_UNWIND_USER_TABLES
void unwind_tables_forget(struct inode *inode);
void unwind_tables_mmap(struct vm_area_struct *vma);
#else
static inline void unwind_tables_forget(struct inode *inode) { }
static inline void unwind_tables_mmap(struct vm_area_struct *vma) { }
#endif

#ifdef CONFIG_UNWIND_USER_HEURISTICS
void unwind_tables_exit_mm(struct mm_struct *mm);
#else
static inline void unwind_tables_exit_mm(struct mm_struct *mm) { }
#endif

#endif /* _LINUX_UNWIND_TABLES_H */
