// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the rule for a code address that the fast path could not resolve.
 *
 * The first attempt allocates nothing and does not sleep. It succeeds if the chunk
 * is compiled, and an atomic walk makes no other. The second locks the VMA, to get
 * a reference on the file and read its tables.
 */
#include <linux/sched/cputime.h>

#include "../store/file_read.h"
#include "../store/load.h"
#include "code.h"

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

/**
 * unwind_code_close - release the file that a walk has last compiled from
 * @w: a walk that has a loader
 */
void unwind_code_close(struct unwind_walk *w)
{
	unwind_loader_close(w->loader);
}

static int find_mapping(struct unwind_walk *w, unsigned long addr, enum unwind_locking how,
			struct unwind_mapping *map)
{
	int err = unwind_mapping_find(w->mm, addr, how, map);

	if (!err && map->is_private)
		w->cache->has_private = true;
	return err;
}

/**
 * unwind_code_get - find the executable mapping of an address, and cache it
 * @w: the walk
 * @addr: the address
 * @map: temporary memory. It describes the mapping if the result is ERR_PTR(-ENODATA).
 *
 * Context: That of @w, under RCU, which keeps the result valid.
 * Return: The mapping in the cache; ERR_PTR(-ENODATA) if its file has no table yet; or an
 * error of unwind_mapping_find().
 */
const struct unwind_code *unwind_code_get(struct unwind_walk *w, unsigned long addr,
					  struct unwind_mapping *map)
{
	struct unwind_cache *cache = w->cache;
	const struct unwind_code *code;
	struct unwind_table *table;
	const void *key;
	int err;

	unwind_code_check(cache);
	code = unwind_code_find(cache, addr);
	if (code)
		return code;
	err = find_mapping(w, addr, unwind_walk_locking(w), map);
	if (err)
		return ERR_PTR(err);
	key = unwind_source_key(&map->src);
	table = key ? unwind_table_find(key) : NULL;
	if (key && !table)
		return ERR_PTR(-ENODATA);

	if (cache->nr_codes == cache->capacity) {
		cache->too_small = cache->capacity < UNWIND_MAX_CACHED_CODE;
		unwind_cache_drop_code(cache);
	}
	cache->codes[cache->nr_codes] = (struct unwind_code) {
		.start = map->start,
		.size = map->end - map->start,
		.bias = map->bias,
		.table = table,
		.nr_chunks = table && table->word_size == w->regs->word_size ? table->nr_chunks : 0,
		.readable = map->readable,
	};
	return &cache->codes[cache->nr_codes++];
}

/* Look the rule up in the compiled tables, from any context. */
static enum unwind_answer find_compiled(struct unwind_walk *w, unsigned long addr,
					struct unwind_rule *rule)
{
	struct unwind_mapping map __uninitialized;
	const struct unwind_chunk *chunk;
	const struct unwind_code *code;

	guard(rcu)();
	code = unwind_code_get(w, addr, &map);
	if (code == ERR_PTR(-ENOENT))
		return UNWIND_NOT_CODE;
	if (!IS_ERR(code) && !unwind_code_has_chunks(code, addr))
		return UNWIND_NO_TABLE;
	chunk = IS_ERR(code) ? NULL : unwind_code_chunk(code, addr);
	if (chunk) {
		*rule = *unwind_chunk_lookup(chunk, addr - code->bias);
		return unwind_answer_of(rule);
	}

	if (w->context != UNWIND_ATOMIC)
		return UNWIND_NOT_KNOWN_YET;
	w->missed = w->missed ?: addr;
	/* A file that a JIT writes through a mapping never gets rules that this walk could use. */
	if (code == ERR_PTR(-ENODATA) && map.src.inode &&
	    mapping_writably_mapped(&map.src.inode->i_data))
		return UNWIND_NO_TABLE;
	return UNWIND_NOT_KNOWN_YET;
}

/*
 * The work for one address is bounded, and this bounds the number of addresses. On a busy machine
 * the deadline can pass while a task has hardly run, so a walk of its own stack counts CPU time.
 */
static bool may_parse(struct unwind_walk *w)
{
	long left = w->deadline - jiffies;
	u64 used;

	if (unwind_walk_is_remote(w) || unwind_current_is_killed())
		return left + UNWIND_PARSE_GRACE >= 0;
	used = task_sched_runtime(current);
	if (!w->parse_until)
		w->parse_until = used + jiffies_to_nsecs(max(left, 0) + UNWIND_PARSE_GRACE);
	return used < w->parse_until;
}

static noinline enum unwind_answer load_rule(struct unwind_walk *w, unsigned long addr,
					     struct unwind_rule *rule)
{
	bool wait = w->context == UNWIND_REMOTE_LOCKING && unwind_may_wait(w->deadline);
	struct unwind_mapping map;
	enum unwind_answer answer;
	int err;

	if (!may_parse(w))
		return UNWIND_NOT_KNOWN_YET;
	err = find_mapping(w, addr, wait ? UNWIND_PIN_FILE_WAIT : UNWIND_PIN_FILE, &map);
	if (err)
		return err == -ENOENT ? UNWIND_NOT_CODE : UNWIND_NOT_KNOWN_YET;
	if (!unwind_source_key(&map.src))
		return UNWIND_NO_TABLE;

	map.src.deadline = w->deadline;
	map.src.read_flags = unwind_walk_is_remote(w) ? UNWIND_READ_INTERRUPTIBLE : 0;
	answer = unwind_load_rule(&w->loader, &map.src, addr - map.bias, unwind_walk_abi(w), rule);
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
	enum unwind_answer answer;

	*rule = fallback;
	answer = find_compiled(w, addr, rule);
	if (answer == UNWIND_NOT_KNOWN_YET && w->context != UNWIND_ATOMIC &&
	    w->reason != UNWIND_REASON_NOT_COMPILED)
		answer = load_rule(w, addr, rule);
	if (rule->flags & UNWIND_RULE_DERIVED && !unwind_heuristics_enabled())
		*rule = fallback;
	return answer;
}

/**
 * unwind_code_read - read a few bytes of code
 * @w: the walk
 * @addr: an address in an executable mapping
 * @offset: the distance from there to the first byte
 * @to: where to put them. Those that are outside the mapping are zeroes.
 * @size: how many, with the byte at @addr among them
 *
 * Return: false if the walk may not read that mapping, or cannot read it now.
 */
bool unwind_code_read(struct unwind_walk *w, unsigned long addr, int offset, u8 *to,
		      unsigned int size)
{
	struct unwind_mapping map __uninitialized;
	unsigned long before, from;

	scoped_guard(rcu) {
		const struct unwind_code *code = unwind_code_get(w, addr, &map);

		if (!IS_ERR(code))
			map = (struct unwind_mapping) {
				code->start, code->start + code->size, .readable = code->readable,
			};
		else if (code != ERR_PTR(-ENODATA))
			return false;
	}
	memset(to, 0, size);
	before = min_t(unsigned long, -offset, addr - map.start);
	from = min_t(unsigned long, size + offset, map.end - addr);
	return map.readable &&
	       unwind_copy_from_user(w, addr - before, to - offset - before, before + from);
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
	struct unwind_mapping map;
	const struct unwind_code *code = unwind_code_get(w, addr, &map);

	if (IS_ERR(code) || !code->table)
		return "";
	*offset = addr - code->bias;
	return code->table->path;
}

/**
 * unwind_code_is_copied_text - is an address in the program's text, but not in its file?
 * @w: a finished walk
 * @addr: the address
 *
 * Context: That of @w.
 * Return: true if the program has moved its whole text segment to anonymous memory.
 */
bool unwind_code_is_copied_text(struct unwind_walk *w, unsigned long addr)
{
	struct unwind_mapping map;

	/* These reads race with prctl(PR_SET_MM). */
	if (addr < data_race(w->mm->start_code) || addr >= data_race(w->mm->end_code))
		return false;
	guard(rcu)();
	return !find_mapping(w, addr, unwind_walk_locking(w), &map) && !map.src.inode;
}
