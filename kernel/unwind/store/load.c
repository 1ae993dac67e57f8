// SPDX-License-Identifier: GPL-2.0
/*
 * Handling a miss in the compiled tables.
 *
 * The file gets a table if it has none, and the chunk with the address is
 * compiled. If that is not possible, the one rule is decoded and not kept. So a
 * lack of memory, the cap and a changing file make a walk slower, but not shorter,
 * except in code whose rules would have to be derived.
 */
#include <linux/blk_types.h>
#include <linux/pagemap.h>
#include <linux/shmem_fs.h>
#include <linux/slab.h>
#include <linux/string_helpers.h>

#include "../compile/compile.h"
#include "../compile/elf.h"
#include "../stats.h"
#include "../sysctl.h"
#include "load.h"
#include "table.h"

/* By size, in units of UNWIND_CHUNK_STEP. */
static struct kmem_cache *chunk_caches[UNWIND_MAX_CACHED_CHUNK / UNWIND_CHUNK_STEP + 1]
	__ro_after_init;

/**
 * struct miss - a lookup that has to read the file
 * @reader: the file
 * @key: the key of its table
 * @offset: the file offset of the code
 * @version: the version of the file before anything was read
 * @usable: the file may have code with rules, and is not too large
 * @id: the ID of its table, or 0 if it has none
 * @range: points at @fde_range if that is known, and is NULL otherwise
 * @fde_range: the part of an unsorted .eh_frame for the chunk of @offset
 */
struct miss {
	struct unwind_reader		reader;
	const void			*key;
	u64				offset;
	struct unwind_version		version;
	bool				usable;
	u64				id;
	const struct unwind_fde_range	*range;
	struct unwind_fde_range		fde_range;
};

/* Would every later write to @inode give it a version other than @version? */
static bool version_is_reliable(struct inode *inode, const struct unwind_version *version)
{
	u64 tick = inode->i_sb->s_time_gran + 2 * TICK_NSEC;

	/* A second write in the same tick of the file system's clock leaves ctime as it is. */
	if (ktime_get_real_ns() - timespec64_to_ns(&version->ctime) + tick < 2 * tick)
		return false;
	/*
	 * A write sets ctime and then copies the data, all under the inode lock.
	 * Asynchronous direct I/O drops that lock early, but is counted. The
	 * barriers order ctime, the lock and the data. They pair with that lock.
	 */
	smp_rmb();
	if (inode_is_locked(inode) || atomic_read(&inode->i_dio_count) ||
	    unwind_writes_are_silent(inode))
		return false;
	smp_rmb();	/* see above */
	return true;
}

/* Copy what is needed from the file's table, which may be removed at any time. */
static bool find_table(struct miss *m)
{
	u64 nr = m->offset / UNWIND_CHUNK_SIZE;
	struct unwind_table *table;

	guard(rcu)();
	table = unwind_table_find(m->key, m->reader.src->user);
	/* What we have read so far must not go into the table of a later version. */
	if (!table || nr >= table->nr_chunks || !unwind_version_equal(&table->version, &m->version))
		return table;
	m->id = table->id;
	if (table->fde_ranges) {
		m->fde_range = table->fde_ranges[nr];
		m->range = &m->fde_range;
	}
	return true;
}

/* The end of the file's path, with escapes. The caller frees *@buf. */
static const char *escaped_path(const struct unwind_source *src, char **buf)
{
	const char *path;
	int len;

	if (!src->file)
		return "[vdso]";
	*buf = kmalloc(PATH_MAX + 4 * UNWIND_MAX_PATH, UNWIND_TABLE_GFP);
	if (!*buf)
		return NULL;
	path = d_path(file_user_path(src->file), *buf + 4 * UNWIND_MAX_PATH, PATH_MAX);
	if (IS_ERR(path))
		return "";

	path += max_t(int, strlen(path) - (UNWIND_MAX_PATH - 1), 0);
	len = string_escape_str(path, *buf, 4 * UNWIND_MAX_PATH,
				ESCAPE_OCTAL | ESCAPE_NAP | ESCAPE_APPEND, "\\");
	(*buf)[len] = '\0';
	return *buf + max(len - (UNWIND_MAX_PATH - 1), 0);
}

/* A file that is not usable gets a table without chunks, so that it is not read again. */
static void create_table(struct miss *m)
{
	char *buf __free(kfree) = NULL;
	struct unwind_image *image = &m->reader.image;
	struct inode *inode = m->reader.src->inode;
	unsigned int nr = m->usable ? DIV_ROUND_UP(image->load_size, UNWIND_CHUNK_SIZE) : 0;
	bool unsorted = nr && unwind_eh_frame_is_unsorted(image);
	struct unwind_table *table;
	size_t size, path_at;
	const char *path;

	if (nr && inode && mapping_writably_mapped(inode->i_mapping))
		return;
	path = escaped_path(m->reader.src, &buf);
	if (!path)
		return;
	path_at = struct_size(table, chunks, nr) + (unsorted ? nr * sizeof(*table->fde_ranges) : 0);
	size = kmalloc_size_roundup(path_at + strlen(path) + 1);
	table = unwind_table_reserve(m->key, size) ? kvzalloc(size, UNWIND_TABLE_GFP) : NULL;
	if (!table)
		return;

	table->key = m->key;
	table->inode = inode;
	table->version = m->version;
	table->path = memcpy((void *)table + path_at, path, strlen(path));
	table->word_size = nr ? image->abi->word_size : 0;
	table->nr_chunks = nr;
	if (unsorted) {
		table->fde_ranges = (void *)&table->chunks[nr];
		unwind_eh_frame_scan(image, table->fde_ranges, nr);
	}
	if (m->reader.failed || !unwind_table_insert(table, size, m->reader.src->user))
		kvfree(table);
}

static struct unwind_chunk *alloc_chunk(size_t size)
{
	if (size <= UNWIND_MAX_CACHED_CHUNK && chunk_caches[size / UNWIND_CHUNK_STEP])
		return kmem_cache_alloc(chunk_caches[size / UNWIND_CHUNK_STEP], UNWIND_TABLE_GFP);
	return kvmalloc(size, UNWIND_TABLE_GFP);
}

/* Compile and publish the chunk, and take @rule from it. Returns false if that failed. */
static bool compile(struct miss *m, struct unwind_rule *rule)
{
	unsigned int nr = m->offset / UNWIND_CHUNK_SIZE;
	struct unwind_chunk *chunk = NULL;
	struct unwind_compiler *comp;
	size_t size;

	if (!unwind_table_reserve(m->key, UNWIND_CHUNK_ESTIMATE))
		return false;
	comp = kvmalloc(sizeof(*comp), UNWIND_TABLE_GFP);
	if (!comp)
		return false;

	size = unwind_compile_chunk(comp, &m->reader.image, nr, m->range,
				    unwind_heuristics_enabled());
	if (size && !m->reader.failed) {
		size = unwind_chunk_alloc_size(size);
		chunk = alloc_chunk(size);
	}
	if (chunk) {
		unwind_write_chunk(comp, chunk);
		*rule = *unwind_chunk_lookup(chunk, m->offset);
		if (!unwind_table_add_chunk(m->key, m->id, nr, chunk, size))
			kvfree(chunk);
	}
	kvfree(comp);
	return chunk;
}

/* Code that is written through a mapping, or into a memfd with holes, could not be compiled. */
static bool belongs_to_jit(struct inode *inode)
{
	/* Races with writers, which change the version too. */
	loff_t allocated = data_race(inode->i_blocks) << SECTOR_SHIFT;

	return mapping_writably_mapped(inode->i_mapping) ||
	       (shmem_mapping(inode->i_mapping) && allocated < i_size_read(inode));
}

/* Read the file's headers, and find its table. */
static void open_file(struct miss *m, bool may_create)
{
	struct unwind_image *image = &m->reader.image;
	struct inode *inode = m->reader.src->inode;

	/* The version must be taken before anything is read, the size included. */
	if (inode) {
		m->version = unwind_version_of(inode);
		may_create &= version_is_reliable(inode, &m->version);
		m->reader.size = m->version.size;
	}

	m->usable = unwind_elf_open(image);
	if (!m->usable && IS_ENABLED(CONFIG_UNWIND_USER_HEURISTICS) && inode &&
	    !belongs_to_jit(inode)) {
		unwind_open_as_code(image, m->reader.size);
		m->usable = true;
	}
	if (m->usable)
		image->load_size = min(image->load_size, m->reader.size);
	if (m->usable && image->load_size > UNWIND_MAX_LOAD_SIZE) {
		unwind_count(UNWIND_STAT_TABLE_TOO_LARGE);
		m->usable = false;
	}
	if (!find_table(m) && may_create) {
		create_table(m);
		find_table(m);
	}
}

/* Compile the chunk, and charge that to the walk. Returns false if there is no rule from it. */
static bool compile_for_walk(struct miss *m, int *budget, struct unwind_rule *rule)
{
	struct unwind_image *image = &m->reader.image;
	bool compiled;

	/* Each parse starts with the same budget, so a chunk does not depend on who compiled it. */
	image->budget = UNWIND_MAX_PARSE_WORK;
	compiled = m->id && compile(m, rule);
	*budget -= UNWIND_MAX_PARSE_WORK - image->budget;
	return compiled;
}

static enum unwind_answer load(struct miss *m, const struct unwind_user_abi *abi, int *budget,
			       struct unwind_rule *rule)
{
	struct unwind_image *image = &m->reader.image;
	bool may_create = *budget > 0;

	open_file(m, may_create);
	if (!m->usable || image->abi->word_size != abi->word_size)
		return UNWIND_NO_TABLE;
	*budget -= UNWIND_MAX_PARSE_WORK - image->budget;
	if (*budget > 0 && compile_for_walk(m, budget, rule))
		return unwind_answer_of(rule);

	unwind_count(UNWIND_STAT_TABLE_UNCOMPILED);
	image->budget = UNWIND_MAX_PARSE_WORK;
	*rule = unwind_decode_rule(image, m->offset, m->range);
	if (!(rule->flags & UNWIND_RULE_FALLBACK) || !unwind_heuristics_enabled() ||
	    abi->word_size != 8)
		return unwind_answer_of(rule);

	/* Rules are derived only for a whole chunk, and the stack would be short without. */
	if (*budget > 0 || *budget <= -UNWIND_WALK_DERIVE_BUDGET)
		return UNWIND_NOT_KNOWN_YET;
	if (!m->id && !may_create)
		open_file(m, true);
	if (m->usable && image->abi->word_size == abi->word_size && compile_for_walk(m, budget, rule))
		return unwind_answer_of(rule);
	return UNWIND_NOT_KNOWN_YET;
}

/**
 * unwind_table_load - get a rule that is not in the compiled tables
 * @src: the file
 * @offset: the file offset of a byte of code
 * @abi: the ABI that the task runs the code in
 * @budget: how much more the walk may compile. This subtracts what it uses.
 * @rule: holds the frame pointer rule, and receives a better one if there is any
 *
 * Context: Process context; it may sleep until @src->deadline.
 * Return: What is known about the code.
 */
enum unwind_answer unwind_table_load(const struct unwind_source *src, u64 offset,
				     const struct unwind_user_abi *abi, int *budget,
				     struct unwind_rule *rule)
{
	struct miss m = { .key = unwind_source_key(src), .offset = offset };
	enum unwind_answer answer;

	unwind_reader_open(&m.reader, src);
	answer = load(&m, abi, budget, rule);
	/* After a failed read the reader returns nothing more, so there may yet be a rule. */
	if (m.reader.failed && answer != UNWIND_HAS_RULE)
		answer = UNWIND_NOT_KNOWN_YET;
	unwind_reader_close(&m.reader);

	unwind_count(UNWIND_STAT_TABLE_MISSES);
	unwind_count(answer == UNWIND_HAS_RULE ? UNWIND_STAT_RULES_DECODED :
						 UNWIND_STAT_RULES_MISSING);
	return answer;
}

/**
 * unwind_table_compile - compile a chunk that no walk is waiting for
 * @src: the file
 * @nr: the number of the chunk
 *
 * Context: Process context; it may sleep until @src->deadline.
 * Return: false if the file has no such chunk, or cannot be compiled now.
 */
bool unwind_table_compile(const struct unwind_source *src, unsigned int nr)
{
	struct miss m = { .key = unwind_source_key(src), .offset = nr * UNWIND_CHUNK_SIZE };
	struct unwind_rule rule;
	bool compiled;

	unwind_reader_open(&m.reader, src);
	open_file(&m, true);
	m.reader.image.budget = UNWIND_MAX_PARSE_WORK;
	compiled = m.usable && m.id && compile(&m, &rule);
	unwind_reader_close(&m.reader);
	return compiled;
}

static int __init unwind_load_init(void)
{
	static char names[ARRAY_SIZE(chunk_caches)][20];
	unsigned int i, size;

	/* The smallest index alone is larger than one step. */
	for (i = 2; i < ARRAY_SIZE(chunk_caches); i++) {
		size = i * UNWIND_CHUNK_STEP;
		snprintf(names[i], sizeof(names[i]), "unwind_chunk_%u", size);
		chunk_caches[i] = kmem_cache_create(names[i], size, 0, SLAB_RECLAIM_ACCOUNT, NULL);
	}
	return 0;
}
subsys_initcall(unwind_load_init);
