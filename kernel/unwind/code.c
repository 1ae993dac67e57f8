// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the rule for a code address that the fast path could not resolve.
 *
 * The first attempt allocates nothing and does not sleep. It succeeds if the chunk
 * is compiled, and an atomic walk makes no other. The second locks the VMA, to get
 * a reference on the file and read its tables.
 */
#include <linux/file.h>
#include <linux/mm.h>
#include <linux/sched/coredump.h>
#include <asm/unwind_user.h>

#include "code.h"
#include "tables/file_read.h"
#include "tables/load.h"

struct unwind_rule unwind_fallback_rules[2] __ro_after_init;

/* The user who is charged for tables. */
static kuid_t user_of(struct task_struct *task)
{
	guard(rcu)();
	return unwind_cred_user(__task_cred(task));
}

/* A stack must not reveal anything about code that the task may run but not read. */
static bool may_read(struct mm_struct *mm, const struct vma_peek *vma)
{
	if (!(vma->flags & VM_READ) || !S_ISREG(vma->mode))
		return false;
	return vma->mode & 0004 || get_dumpable(mm) == SUID_DUMP_USER;
}

/* Set the inode or the vDSO image of @src. Returns false if @vma has no tables to read. */
static bool find_source(struct mm_struct *mm, const struct vma_peek *vma,
			struct unwind_source *src)
{
	src->inode = vma->inode;
	src->vdso = vma->special ? arch_unwind_user_vdso(mm, vma->start, &src->vdso_size) : NULL;
	return src->inode ? may_read(mm, vma) : !!src->vdso;
}

/* An address in @vma, minus the file offset that is mapped there. */
static unsigned long bias_of(const struct vma_peek *vma)
{
	return vma->start - (vma->inode ? vma->pgoff << PAGE_SHIFT : 0);
}

/* Add @vma to the VMA cache, under RCU. Returns NULL if its file has no table yet. */
static const struct unwind_code *cache_vma(struct unwind_walk *w, const struct vma_peek *vma)
{
	struct unwind_vma_cache *vmas = w->vmas;
	struct unwind_table *table = NULL;
	struct unwind_source src;
	unsigned int i;

	if (find_source(w->mm, vma, &src)) {
		table = unwind_table_find(unwind_source_key(&src), user_of(w->task));
		if (!table)
			return NULL;
	}

	if (vmas->nr_codes < UNWIND_VMA_CACHE_SIZE) {
		i = vmas->nr_codes++;
	} else {
		i = vmas->oldest++ % UNWIND_VMA_CACHE_SIZE;
		/* Walks no longer check whether the file of that mapping has changed. */
		vmas->rules_valid = false;
	}
	vmas->codes[i] = (struct unwind_code) {
		.start = vma->start,
		.size = vma->end - vma->start,
		.bias = bias_of(vma),
		.nr_chunks = table && table->word_size == vmas->word_size ? table->nr_chunks : 0,
		.table = table,
	};
	return &vmas->codes[i];
}

/*
 * Look the rule up in the compiled tables, from any context. Returns 0, -ENOENT if
 * @addr is not in code, or -EAGAIN.
 */
static int find_compiled(struct unwind_walk *w, unsigned long addr, struct unwind_rule *rule)
{
	const struct unwind_rule *found;
	const struct unwind_code *code;
	struct vma_peek vma;

	guard(rcu)();
	unwind_code_check(w->vmas);
	code = unwind_code_find(w->vmas, addr);
	if (!code) {
		int err = unwind_vma_peek(w->mm, addr, w->atomic, &vma);

		if (err || !(vma.flags & VM_EXEC))
			return err ?: -ENOENT;
		code = cache_vma(w, &vma);
	}

	if (!code || !unwind_code_lookup(code, addr, unwind_walk_abi(w), &found))
		return -EAGAIN;
	*rule = *found;
	return 0;
}

/**
 * unwind_code_source - get the file or the vDSO that a mapping's tables come from
 * @task: a task that has the mapping
 * @vma: the mapping, locked
 * @src: where to describe the source. The caller must put its file, if it has one.
 * @bias: where to put an address in @vma, minus the file offset that is mapped there
 *
 * Return: false if @vma has no tables that may be read.
 */
bool unwind_code_source(struct task_struct *task, struct vm_area_struct *vma,
			struct unwind_source *src, unsigned long *bias)
{
	struct vma_peek peek;

	vma_peek_locked(vma, &peek);
	if (!(peek.flags & VM_EXEC) || !find_source(vma->vm_mm, &peek, src))
		return false;
	src->file = src->inode ? get_file(vma->vm_file) : NULL;
	src->user = user_of(task);
	*bias = bias_of(&peek);
	return true;
}

static noinline void load_rule(struct unwind_walk *w, unsigned long addr, struct unwind_rule *rule)
{
	struct unwind_source src = {
		.deadline = w->deadline,
		.read_flags = w->remote ? UNWIND_READ_INTERRUPTIBLE : 0,
	};
	struct locked_vma held;
	unsigned long bias;
	bool found;

	/* The work for one address is bounded, and this bounds the number of addresses. */
	if (time_after(jiffies, w->deadline + UNWIND_PARSE_GRACE) ||
	    !vma_lock_at(&held, w->mm, addr, w->remote && unwind_may_wait(w->deadline)))
		return;
	found = unwind_code_source(w->task, held.vma, &src, &bias);
	vma_unlock_at(&held);
	if (!found)
		return;

	unwind_table_load(&src, addr - bias, unwind_walk_abi(w), &w->compile_budget, rule);
	if (src.file)
		fput(src.file);
	/* That may have slept for long. */
	unwind_vma_cache_check(w->vmas, w->mm);
}

/**
 * unwind_code_rule - find the rule for an address, and compile it if the walk may sleep
 * @w: the walk, whose VMA cache is filled
 * @addr: a byte of an instruction
 * @rule: where to put the rule. Without a table it is the frame pointer rule.
 *
 * Context: Any if @w->atomic. Otherwise it may sleep until @w->deadline.
 * Return: false if @addr is not in an executable mapping.
 */
bool unwind_code_rule(struct unwind_walk *w, unsigned long addr, struct unwind_rule *rule)
{
	int err;

	*rule = unwind_rule_fp(unwind_walk_abi(w));
	err = find_compiled(w, addr, rule);
	if (err == -EAGAIN && !w->atomic) {
		load_rule(w, addr, rule);
	} else if (err == -EAGAIN && !w->missed) {
		w->missed = addr;
		w->missed_nr = w->nr;
	}
	return err != -ENOENT;
}

static int __init unwind_code_init(void)
{
	unwind_fallback_rules[0] = unwind_rule_fp(arch_unwind_user_abi(4));
	unwind_fallback_rules[1] = unwind_rule_fp(arch_unwind_user_abi(8));
	return 0;
}
pure_initcall(unwind_code_init);
