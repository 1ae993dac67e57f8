// SPDX-License-Identifier: GPL-2.0
/*
 * From an address of code to its rule, when the memo or the cache does not know.
 *
 * Tables are read from the file and not through the mapping, which may be a
 * private copy. So what is cached for one task is right for every other.
 */
#include <linux/file.h>
#include <linux/highmem.h>
#include <linux/mm.h>
#include <linux/pagemap.h>
#include <linux/sched/coredump.h>
#include <asm/unwind_user.h>

#include "table.h"
#include "file_read.h"
#include "image.h"
#include "rule_cache.h"
#include "../stats.h"

/**
 * struct source - where the rule for one address is to be read
 * @image: the parsers' view of it
 * @file: the file, with a reference; or NULL
 * @vdso: else the vDSO's image; or NULL if there is nothing to read
 * @size: the size of either
 * @offset: where the code is in it
 * @key: the code's key in the cache, or 0 if it has none
 * @deadline: when to stop waiting for @file
 * @folio: holds the window of @image, if that is on @file
 * @unanswered: a read failed that might succeed later
 */
struct source {
	struct unwind_image	image;
	struct file		*file;
	const void		*vdso;
	u64			size;
	u64			offset;
	u64			key;
	unsigned long		deadline;
	struct folio		*folio;
	bool			unanswered;
};

static void close_window(struct source *src)
{
	if (!src->folio)
		return;
	kunmap_local(src->image.window);
	folio_put(src->folio);
	src->folio = NULL;
	src->image.window_size = 0;
}

static bool move_window(struct unwind_image *image, u64 offset)
{
	struct source *src = container_of(image, struct source, image);
	struct folio *folio;

	if (offset >= src->size || src->unanswered)
		return false;
	if (src->vdso) {
		image->window = src->vdso;
		image->window_offset = 0;
		image->window_size = src->size;
		return true;
	}

	close_window(src);
	cond_resched();
	folio = unwind_file_folio(src->file, offset >> PAGE_SHIFT, src->deadline);
	if (IS_ERR(folio)) {
		src->unanswered = PTR_ERR(folio) == -EAGAIN;
		return false;
	}
	src->folio = folio;
	image->window = kmap_local_page(folio_file_page(folio, offset >> PAGE_SHIFT));
	image->window_offset = offset & PAGE_MASK;
	image->window_size = min_t(u64, PAGE_SIZE, src->size - image->window_offset);
	return true;
}

/* A stack must tell nothing about code that may be run but not read. */
static bool may_read(struct vm_area_struct *vma)
{
	/* On an overlay, the file that holds the data may be readable when this is not. */
	umode_t mode = file_user_inode(vma->vm_file)->i_mode;

	if ((vma->vm_flags & (VM_READ | VM_EXEC)) != (VM_READ | VM_EXEC) || !S_ISREG(mode))
		return false;
	return mode & 0004 || get_dumpable(vma->vm_mm) == SUID_DUMP_USER;
}

/* A second write within the same tick of the file system's clock would leave no trace. */
static bool changed_just_now(struct inode *inode, u64 ctime)
{
	u64 tick = inode->i_sb->s_time_gran + 2 * TICK_NSEC;

	return ktime_get_real_ns() - ctime + tick < 2 * tick;
}

static void remember(struct unwind_vma_cache *memo, const struct unwind_code *code)
{
	unsigned int i;

	for (i = 0; i < memo->nr_codes; i++) {
		if (memo->codes[i].start == code->start)
			break;
	}
	if (i == UNWIND_MEMO_CODES)
		i = memo->oldest++ % UNWIND_MEMO_CODES;
	else if (i == memo->nr_codes)
		memo->nr_codes++;
	memo->codes[i] = *code;
}

/* Find out what @vma maps at @addr, and tell the memo if that will stay true. */
static void describe(struct unwind_walk *w, struct vm_area_struct *vma, unsigned long addr,
		     struct source *src)
{
	struct unwind_file_id id = { .word_size = w->regs->word_size };
	struct unwind_code code = {
		.start = vma->vm_start,
		.size = min_t(unsigned long, vma->vm_end - vma->vm_start, U32_MAX),
	};
	u64 first = 0, cached;

	if (!vma->vm_file) {
		src->vdso = arch_unwind_user_vdso(vma, &id.size);
		id.object = (unsigned long)src->vdso;
	} else if (may_read(vma)) {
		struct inode *inode = file_inode(vma->vm_file);
		/* If a write tears this, the stamp differs at the next walk. */
		struct timespec64 ctime = data_race(inode_get_ctime(inode));

		code.inode = inode;
		code.stamp = unwind_file_stamp(inode);
		id.object = unwind_file_number(inode);
		id.size = i_size_read(inode);
		id.ctime = timespec64_to_ns(&ctime);
		first = (u64)vma->vm_pgoff << PAGE_SHIFT;
		src->file = vma->vm_file;
	}
	if (!id.object) {
		remember(w->memo, &code);
		return;
	}

	src->size = id.size;
	src->offset = first + (addr - vma->vm_start);
	cached = min(id.size, UNWIND_CACHE_MAX_SIZE);
	if (src->offset >= cached || first >= cached ||
	    (code.inode && (!code.stamp || changed_just_now(code.inode, id.ctime))))
		return;

	code.key = unwind_cache_file_key(&id);
	if (!code.key)
		return;
	code.key += first;
	/* The keys beyond the end of this file are another's. */
	code.size = min_t(u64, code.size, cached - first);
	src->key = code.key + (addr - vma->vm_start);
	remember(w->memo, &code);
}

static void decode(struct unwind_walk *w, struct source *src, struct unwind_rule *rule)
{
	bool found;

	src->image.abi = arch_unwind_user_abi(w->regs->word_size);
	src->image.move_window = move_window;
	src->deadline = w->deadline;
	found = unwind_elf_rule(&src->image, src->offset, rule);
	close_window(src);

	unwind_count(found ? UNWIND_STAT_RULES_DECODED : UNWIND_STAT_RULES_MISSING);
	if (!found)
		*rule = unwind_rule_fp(w->regs->word_size);
	if (src->key && !src->unanswered)
		unwind_cache_insert(src->key, rule);
}

/**
 * unwind_code_rule - find the rule for an address, whatever it takes
 * @w: the walk, whose memo learns about the mapping
 * @addr: a byte of an instruction
 * @rule: where to put the rule, which may be a guess
 *
 * Context: Process context; it may sleep until @w->deadline.
 * Return: false if there are no tables to ask; @rule is then undefined.
 */
bool unwind_code_rule(struct unwind_walk *w, unsigned long addr, struct unwind_rule *rule)
{
	struct source src = {};
	struct unwind_vma held;
	bool cached;

	/* Without memory, do not try again for every frame. */
	w->tables = unwind_cache_allocate();
	if (!w->tables || !unwind_vma_lock(&held, w->mm, addr, w->deadline))
		return false;
	describe(w, held.vma, addr, &src);
	cached = src.key && unwind_cache_find(unwind_rule_cache, src.key, rule);
	/* Decoding one rule is bounded, and this bounds how many are decoded. */
	if (cached || (!src.file && !src.vdso) || time_after(jiffies, w->deadline)) {
		unwind_vma_unlock(&held);
		return cached;
	}
	if (src.file)
		get_file(src.file);
	unwind_vma_unlock(&held);

	decode(w, &src, rule);
	if (src.file)
		fput(src.file);
	return true;
}
