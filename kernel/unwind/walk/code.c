// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the rule for a code address that the fast path could not resolve.
 *
 * The first attempt allocates nothing and does not sleep. It succeeds if the chunk
 * is compiled, and an atomic walk makes no other. The second locks the VMA, to get
 * a reference on the file and read its tables.
 */
#include <linux/file.h>

#include "code.h"
#include "mapping.h"
#include "../store/file_read.h"
#include "../store/load.h"

struct unwind_rule unwind_fallback_rules[2] __ro_after_init;

/* Add a mapping to the VMA cache, under RCU. Returns NULL if its file has no table yet. */
static const struct unwind_code *cache_mapping(struct unwind_vma_cache *vmas,
					       const struct unwind_origin *origin)
{
	const void *key = unwind_source_key(&origin->src);
	struct unwind_table *table = key ? unwind_table_find(key, origin->src.user) : NULL;
	unsigned int i;

	if (key && !table)
		return NULL;

	if (vmas->nr_codes < UNWIND_MIN_CACHED_CODE) {
		i = vmas->nr_codes++;
	} else {
		i = vmas->oldest++ % UNWIND_MIN_CACHED_CODE;
		/* Walks no longer check whether the file of that mapping has changed. */
		vmas->rules_valid = false;
	}
	vmas->codes[i] = (struct unwind_code) {
		.start = origin->start,
		.size = origin->end - origin->start,
		.bias = origin->bias,
		.nr_chunks = table && table->word_size == vmas->word_size ? table->nr_chunks : 0,
		.table = table,
		.refused = origin->refused,
	};
	return &vmas->codes[i];
}

/* Find the mapping of @addr, under RCU. Returns ERR_PTR(-ENOENT) if that is no code, or NULL. */
static const struct unwind_code *find_code(struct unwind_walk *w, unsigned long addr)
{
	struct unwind_origin origin __uninitialized;
	const struct unwind_code *code;
	int err;

	unwind_code_check(w->vmas);
	code = unwind_code_find(w->vmas, addr);
	if (code)
		return code;
	err = unwind_origin_peek(w->task, w->mm, addr, w->atomic, &origin);
	if (err)
		return err == -ENOENT ? ERR_PTR(err) : NULL;
	return cache_mapping(w->vmas, &origin);
}

/*
 * Look the rule up in the compiled tables, from any context. Returns 0, -ENOENT if
 * @addr is not in code, or -EAGAIN.
 */
static int find_compiled(struct unwind_walk *w, unsigned long addr, struct unwind_rule *rule)
{
	const struct unwind_rule *found;
	const struct unwind_code *code;

	guard(rcu)();
	code = find_code(w, addr);
	if (IS_ERR(code))
		return PTR_ERR(code);
	if (!code || !unwind_code_lookup(code, addr, unwind_walk_abi(w), &found))
		return -EAGAIN;
	*rule = *found;
	return 0;
}

static noinline void load_rule(struct unwind_walk *w, unsigned long addr, struct unwind_rule *rule)
{
	struct unwind_origin origin;
	struct unwind_source *src = &origin.src;

	/* The work for one address is bounded, and this bounds the number of addresses. */
	if (time_after(jiffies, w->deadline + UNWIND_PARSE_GRACE) ||
	    !unwind_origin_get(w->task, w->mm, addr, w->remote && unwind_may_wait(w->deadline),
			       &origin))
		return;

	src->deadline = w->deadline;
	src->read_flags = w->remote ? UNWIND_READ_INTERRUPTIBLE : 0;
	unwind_table_load(src, addr - origin.bias, unwind_walk_abi(w), &w->compile_budget, rule);
	if (src->file)
		fput(src->file);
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
	} else if (err == -EAGAIN && !w->missed_nr) {
		w->missed = addr;
		w->missed_nr = w->nr;
	}
	return err != -ENOENT;
}

/**
 * unwind_code_read - read a few bytes of code
 * @w: the walk
 * @addr: their address
 * @to: where to put them
 * @size: how many
 *
 * Return: false if they are not code that the task may read, or cannot be read now.
 */
bool unwind_code_read(struct unwind_walk *w, unsigned long addr, void *to, unsigned int size)
{
	const struct unwind_code *code;
	bool is_memory = false;

	scoped_guard(rcu) {
		code = find_code(w, addr);
		if (IS_ERR(code) || (code && code->refused))
			return false;
		/* Only a regular file has chunks. */
		is_memory = code && code->nr_chunks && addr - code->start + size <= code->size;
	}
	return unwind_copy_from_user(w, addr, to, size, is_memory);
}

/**
 * unwind_code_blame - find the file of a frame, and why a step from there would fail
 * @w: a finished walk
 * @cause: the frame. This sets its file and its offset, if the file has a table.
 *
 * Context: Any, under RCU.
 * Return: The reason.
 */
enum unwind_user_reason unwind_code_blame(struct unwind_walk *w, struct unwind_cause *cause)
{
	unsigned long addr = cause->address - (cause->frame && cause->frame + 1 != w->signal_nr);
	const struct unwind_code *code = find_code(w, addr);
	const struct unwind_rule *rule;

	if (!code)
		return UNWIND_REASON_NOT_COMPILED;
	if (IS_ERR(code) || !code->table)
		return UNWIND_REASON_NO_FRAME_POINTER;

	cause->file = code->table->path;
	cause->offset = cause->address - code->bias;
	if (!code->nr_chunks)
		return UNWIND_REASON_NO_FRAME_POINTER;
	if (!unwind_code_lookup(code, addr, unwind_walk_abi(w), &rule))
		return UNWIND_REASON_NOT_COMPILED;
	if (rule->flags & UNWIND_RULE_UNLISTED)
		return UNWIND_REASON_NO_ENTRY;
	return UNWIND_REASON_BAD_ENTRY;
}

static int __init unwind_code_init(void)
{
	unwind_fallback_rules[0] = unwind_rule_fp(arch_unwind_user_abi(4));
	unwind_fallback_rules[1] = unwind_rule_fp(arch_unwind_user_abi(8));
	return 0;
}
pure_initcall(unwind_code_init);
