// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the rule for a code address that the fast path could not resolve.
 *
 * The first attempt takes no lock, allocates nothing and does not sleep. It
 * succeeds if the chunk is compiled. Only the second locks the VMA, to get a
 * reference on the file and read its tables.
 */
#include <linux/file.h>
#include <linux/mm.h>
#include <linux/sched/coredump.h>
#include <linux/user_namespace.h>
#include <asm/unwind_user.h>

#include "code.h"
#include "tables/load.h"

struct unwind_rule unwind_fallback_rules[2] __ro_after_init;

/* The user who is charged for tables. All users in a namespace count as its creator. */
static kuid_t user_of(struct task_struct *task)
{
	const struct cred *cred = __task_cred(task);
	struct user_namespace *ns;
	kuid_t user = cred->uid;

	for (ns = cred->user_ns; ns->parent; ns = ns->parent)
		user = ns->owner;
	return user;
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

	if (vmas->nr_codes < UNWIND_VMA_CACHE_SIZE)
		i = vmas->nr_codes++;
	else
		i = vmas->oldest++ % UNWIND_VMA_CACHE_SIZE;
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
 * Look the rule up in the compiled tables, from any context. @locked describes
 * the VMA at @addr if the caller has locked it, and is NULL otherwise.
 */
static bool find_compiled(struct unwind_walk *w, unsigned long addr,
			  const struct vma_peek *locked, struct unwind_rule *rule)
{
	const struct unwind_rule *found;
	const struct unwind_code *code;
	struct vma_peek vma;

	guard(rcu)();
	unwind_code_check(w->vmas);
	code = unwind_code_find(w->vmas, addr);
	if (!code) {
		int err = locked ? 0 : vma_peek_exec(w->mm, addr, &vma);

		if (err)
			return err == -ENOENT;
		code = cache_vma(w, locked ?: &vma);
	}

	if (!code || !unwind_code_lookup(code, addr, unwind_walk_abi(w), &found))
		return false;
	*rule = *found;
	return true;
}

static struct vma_peek describe(struct vm_area_struct *vma)
{
	struct file *file = vma->vm_file;

	return (struct vma_peek) {
		.start = vma->vm_start,
		.end = vma->vm_end,
		.pgoff = vma->vm_pgoff,
		.flags = vma->vm_flags,
		.inode = file ? file_inode(file) : NULL,
		.mode = file ? file_user_inode(file)->i_mode : 0,
		.special = !file && vma->vm_ops,
	};
}

/**
 * unwind_code_rule - find the rule for an address, and compile it if necessary
 * @w: the walk, whose VMA cache is filled
 * @addr: a byte of an instruction
 * @rule: where to put the rule. Without a table it is the frame pointer rule.
 *
 * Context: Process context; it may sleep until @w->deadline.
 */
void unwind_code_rule(struct unwind_walk *w, unsigned long addr, struct unwind_rule *rule)
{
	struct unwind_source src = { .deadline = w->deadline };
	struct unwind_vma held;
	struct vma_peek vma;
	bool must_read;
	kuid_t user;

	*rule = unwind_rule_fp(unwind_walk_abi(w));
	if (find_compiled(w, addr, NULL, rule) || !unwind_vma_lock(&held, w->mm, addr, w->deadline))
		return;

	vma = describe(held.vma);
	/* The work for one address is bounded, and the deadline bounds the number of addresses. */
	must_read = vma.flags & VM_EXEC && !find_compiled(w, addr, &vma, rule) &&
		    find_source(w->mm, &vma, &src) && !time_after(jiffies, w->deadline);
	if (must_read && src.inode)
		src.file = get_file(held.vma->vm_file);
	unwind_vma_unlock(&held);
	if (!must_read)
		return;

	scoped_guard(rcu)
		user = user_of(w->task);
	unwind_table_load(&src, addr - bias_of(&vma), unwind_walk_abi(w), user, &w->compile_budget,
			  rule);
	if (src.file)
		fput(src.file);
	/* That may have slept for long. */
	unwind_vma_cache_check(w->vmas, w->mm);
}

static int __init unwind_code_init(void)
{
	unwind_fallback_rules[0] = unwind_rule_fp(arch_unwind_user_abi(4));
	unwind_fallback_rules[1] = unwind_rule_fp(arch_unwind_user_abi(8));
	return 0;
}
pure_initcall(unwind_code_init);
