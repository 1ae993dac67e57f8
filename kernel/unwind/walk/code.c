// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the rule for a code address that the fast path could not resolve.
 *
 * The first attempt allocates nothing and does not sleep. It succeeds if the chunk
 * is compiled, and an atomic walk makes no other. The second locks the VMA, to get
 * a reference on the file and read its tables.
 */
#include "../store/file_read.h"
#include "../store/load.h"
#include "code.h"
#include "mapping.h"

/**
 * unwind_code_revalidate - drop what is cached if a mapping, a file or the ABI has changed
 * @w: a walk that is starting
 */
void unwind_code_revalidate(struct unwind_walk *w)
{
	struct unwind_cache *cache = w->cache;
	const struct unwind_code *code;

	/* Each cached mapping costs every walk a check, so those of the past must go. */
	if (unlikely(cache->word_size != w->regs->word_size) ||
	    (unlikely(cache->nr_codes > UNWIND_MIN_CACHED_CODE) &&
	     !(++cache->age % UNWIND_CACHE_LIFETIME))) {
		cache->word_size = w->regs->word_size;
		unwind_cache_drop_code(cache);
	}

	/* If the mappings are unchanged inside RCU, their inodes are valid until it ends. */
	guard(rcu)();
	unwind_cache_check(cache, w->mm);
	unwind_code_check(cache);
	for (code = cache->codes + cache->nr_codes; code-- > cache->codes;) {
		if (code->table && unlikely(!unwind_table_use(code->table)))
			unwind_cache_drop_code(cache);
	}
}

static const struct unwind_code *add_to_cache(struct unwind_cache *cache,
					      const struct unwind_code *code)
{
	if (cache->nr_codes == cache->capacity) {
		cache->too_small = cache->capacity < UNWIND_MAX_CACHED_CODE;
		unwind_cache_drop_code(cache);
	}
	cache->codes[cache->nr_codes] = *code;
	return &cache->codes[cache->nr_codes++];
}

/**
 * struct lookup - a mapping whose file has no table yet, which is therefore not cached
 * @code: the mapping, without chunks
 * @is_written: its file has a writable shared mapping, as that of a JIT has
 */
struct lookup {
	struct unwind_code	code;
	bool			is_written;
};

/* Find the mapping of @addr, under RCU. Returns one in the cache, &@l->code, or an errno. */
static const struct unwind_code *find_code(struct unwind_walk *w, unsigned long addr,
					   struct lookup *l)
{
	struct unwind_mapping map __uninitialized;
	const struct unwind_code *code;
	struct unwind_table *table;
	const void *key;
	int err;

	unwind_code_check(w->cache);
	code = unwind_code_find(w->cache, addr);
	if (code)
		return code;
	err = unwind_mapping_find(w->task, w->mm, addr, unwind_walk_locking(w), &map);
	if (err)
		return ERR_PTR(err);

	key = unwind_source_key(&map.src);
	table = key ? unwind_table_find(key, map.src.user) : NULL;
	l->code = (struct unwind_code) {
		.start = map.start,
		.size = map.end - map.start,
		.bias = map.bias,
		.table = table,
		.nr_chunks = table && table->word_size == w->regs->word_size ? table->nr_chunks : 0,
		.readable = map.readable,
	};
	if (table || !key)
		return add_to_cache(w->cache, &l->code);
	l->is_written = map.src.inode && mapping_writably_mapped(&map.src.inode->i_data);
	return &l->code;
}

/**
 * unwind_code_cache - put the mapping of an address in the cache, if it can go there
 * @w: the walk
 * @addr: the address
 *
 * Context: That of @w, under RCU.
 */
void unwind_code_cache(struct unwind_walk *w, unsigned long addr)
{
	struct lookup l __uninitialized;

	find_code(w, addr, &l);
}

/* Look the rule up in the compiled tables, from any context. */
static enum unwind_answer find_compiled(struct unwind_walk *w, unsigned long addr,
					struct unwind_rule *rule, struct lookup *l)
{
	const struct unwind_chunk *chunk;
	const struct unwind_code *code;

	guard(rcu)();
	code = find_code(w, addr, l);
	if (IS_ERR(code) || code == &l->code)
		return PTR_ERR(code) == -ENOENT ? UNWIND_NOT_CODE : UNWIND_NOT_KNOWN_YET;
	if (!unwind_code_has_chunks(code, addr))
		return UNWIND_NO_TABLE;
	chunk = unwind_code_chunk(code, addr);
	if (!chunk)
		return UNWIND_NOT_KNOWN_YET;
	*rule = *unwind_chunk_lookup(chunk, addr - code->bias);
	return unwind_answer_of(rule);
}

static noinline enum unwind_answer load_rule(struct unwind_walk *w, unsigned long addr,
					     struct unwind_rule *rule)
{
	bool remote = w->context == UNWIND_REMOTE;
	struct unwind_mapping map;
	enum unwind_answer answer;
	int err;

	/* The work for one address is bounded, and this bounds the number of addresses. */
	if (time_after(jiffies, w->deadline + UNWIND_PARSE_GRACE))
		return UNWIND_NOT_KNOWN_YET;
	err = unwind_mapping_find(w->task, w->mm, addr,
				  remote && unwind_may_wait(w->deadline) ? UNWIND_PIN_FILE_WAIT :
									   UNWIND_PIN_FILE, &map);
	if (err)
		return err == -ENOENT ? UNWIND_NOT_CODE : UNWIND_NOT_KNOWN_YET;
	if (!unwind_source_key(&map.src))
		return UNWIND_NO_TABLE;

	map.src.deadline = w->deadline;
	map.src.read_flags = remote ? UNWIND_READ_INTERRUPTIBLE : 0;
	answer = unwind_table_load(&map.src, addr - map.bias, unwind_walk_abi(w),
				   &w->compile_budget, rule);
	if (map.src.file)
		fput(map.src.file);
	/* That may have slept for long. */
	unwind_cache_check(w->cache, w->mm);
	return answer;
}

/**
 * unwind_code_rule - find the rule for an address, and compile it if the walk may sleep
 * @w: the walk
 * @addr: a byte of an instruction
 * @rule: where to put the rule. It is the frame pointer rule if there is no other.
 *
 * Context: That of @w. It may sleep until @w->deadline.
 * Return: What is known about @addr.
 */
enum unwind_answer unwind_code_rule(struct unwind_walk *w, unsigned long addr,
				    struct unwind_rule *rule)
{
	const struct unwind_rule fallback = unwind_rule_fp(unwind_walk_abi(w));
	struct lookup l __uninitialized;
	enum unwind_answer answer;

	*rule = fallback;
	l.is_written = false;
	answer = find_compiled(w, addr, rule, &l);
	if (answer == UNWIND_NOT_KNOWN_YET && w->context == UNWIND_ATOMIC) {
		w->missed = w->missed ?: addr;
		/* Such a file gets no rules that an atomic walk could use. */
		if (l.is_written)
			answer = UNWIND_NO_TABLE;
	} else if (answer == UNWIND_NOT_KNOWN_YET && w->reason != UNWIND_REASON_NOT_COMPILED) {
		answer = load_rule(w, addr, rule);
	}
	if (rule->flags & UNWIND_RULE_DERIVED && !unwind_heuristics_enabled())
		*rule = fallback;
	return answer;
}

/**
 * unwind_code_range - find the executable mapping around an address, in order to read it
 * @w: the walk
 * @addr: the address
 * @start: where to put the first address of the mapping
 * @end: where to put the address after its last
 *
 * Return: false if there is none that the walk may read.
 */
bool unwind_code_range(struct unwind_walk *w, unsigned long addr, unsigned long *start,
		       unsigned long *end)
{
	struct lookup l __uninitialized;
	const struct unwind_code *code;

	guard(rcu)();
	code = find_code(w, addr, &l);
	if (IS_ERR(code) || !code->readable)
		return false;
	*start = code->start;
	*end = code->start + code->size;
	return true;
}

/**
 * unwind_code_read - read a few bytes of code
 * @w: the walk
 * @addr: their address
 * @to: where to put them
 * @size: how many
 *
 * Return: false if they are not all in one mapping that the walk may read, or cannot be
 * read now.
 */
bool unwind_code_read(struct unwind_walk *w, unsigned long addr, void *to, unsigned int size)
{
	unsigned long start, end;

	return unwind_code_range(w, addr, &start, &end) && size <= end - addr &&
	       unwind_copy_from_user(w, addr, to, size);
}

/**
 * unwind_code_file - name the file of an address
 * @w: a finished walk
 * @addr: the address
 * @offset: where to put its offset in the file, if that has a table
 *
 * Context: That of @w, under RCU, which keeps the result valid.
 * Return: The path, or an empty string if there is no table.
 */
const char *unwind_code_file(struct unwind_walk *w, unsigned long addr, u64 *offset)
{
	struct lookup l;
	const struct unwind_code *code = find_code(w, addr, &l);

	if (IS_ERR(code) || !code->table)
		return "";
	*offset = addr - code->bias;
	return code->table->path;
}
