// SPDX-License-Identifier: GPL-2.0
/*
 * Compiling chunks of a file, in the task that needs them.
 *
 * A table that cannot be listed, for lack of room or because the file may be changing,
 * lasts only as long as its loader, and keeps no chunk. A walk is then slower, but not shorter.
 */
#include <linux/file.h>
#include <linux/slab.h>
#include <linux/string_helpers.h>
#include <linux/unwind_tables.h>

#include "../compile/compile.h"
#include "../compile/elf.h"
#include "../stats.h"
#include "../sysctl.h"
#include "../wait.h"
#include "file_read.h"
#include "load.h"
#include "slots.h"
#include "table.h"

/**
 * struct unwind_loader - a file that is open for compiling
 * @src: the file, with a reference
 * @reader: its contents
 * @slot: the permission to compile
 * @table: its table, with a reference; or NULL
 * @compiler: temporary memory
 */
struct unwind_loader {
	struct unwind_source	src;
	struct unwind_reader	reader;
	struct unwind_slots	*slot;
	struct unwind_table	*table;
	struct unwind_compiler	compiler;
};

/* The end of the file's path, with escapes. @buf has room for a path and for the result. */
static const char *escaped_path(const struct unwind_source *src, char *buf)
{
	const char *path;
	int len;

	if (!src->file)
		return "[vdso]";
	path = d_path(file_user_path(src->file), buf + 4 * UNWIND_MAX_PATH, PATH_MAX);
	if (IS_ERR(path))
		return "";

	path += max_t(int, strlen(path) - (UNWIND_MAX_PATH - 1), 0);
	len = string_escape_str(path, buf, 4 * UNWIND_MAX_PATH,
				ESCAPE_OCTAL | ESCAPE_NAP | ESCAPE_APPEND, "\\");
	buf[len] = '\0';
	return buf + max(len - (UNWIND_MAX_PATH - 1), 0);
}

/*
 * Read the headers of a file of @size bytes. One that is not ELF is taken for code without
 * tables, if that @is_stable. Returns the number of its chunks.
 */
static unsigned int open_image(struct unwind_loader *l, u64 size, bool is_stable)
{
	struct unwind_image *image = &l->reader.image;

	unwind_reader_open(&l->reader, &l->src, size);
	if (!unwind_elf_open(image)) {
		if (!IS_ENABLED(CONFIG_UNWIND_USER_DERIVED_TABLES) || !is_stable)
			return 0;
		unwind_open_as_code(image, size);
	}
	image->load_size = min(image->load_size, size);
	if (image->load_size <= UNWIND_MAX_LOAD_SIZE)
		return DIV_ROUND_UP(image->load_size, UNWIND_CHUNK_SIZE);
	unwind_count(UNWIND_STAT_TABLE_TOO_LARGE);
	return 0;
}

/* A file without chunks gets a table too, so that it is not read again. */
static struct unwind_table *new_table(struct unwind_loader *l, unsigned int nr)
{
	char *buf __free(kfree) = kmalloc(PATH_MAX + 4 * UNWIND_MAX_PATH, UNWIND_GFP);
	struct unwind_image *image = &l->reader.image;
	bool unsorted = nr && unwind_eh_frame_is_unsorted(image);
	struct unwind_table *table;
	size_t size, path_at;
	const char *path;
	u64 start, end;

	if (!buf)
		return NULL;
	path = escaped_path(&l->src, buf);
	path_at = struct_size(table, chunks, nr) + (unsorted ? nr * sizeof(*table->fde_ranges) : 0);
	size = kmalloc_size_roundup(path_at + strlen(path) + 1);
	table = kvzalloc(size, UNWIND_TABLE_GFP);
	if (!table)
		return NULL;

	table->key = unwind_source_key(&l->src);
	table->inode = l->src.inode;
	table->entry = (struct unwind_entry) { .table = table, .bytes = size, .uses = 1 };
	refcount_set(&table->refs, 1);
	table->path = memcpy((void *)table + path_at, path, strlen(path));
	table->word_size = nr ? image->abi->word_size : 0;
	table->nr_chunks = nr;
	if (unsorted) {
		table->fde_ranges = (void *)&table->chunks[nr];
		unwind_eh_frame_scan(image, table->fde_ranges, nr);
	}

	image->budget = UNWIND_MAX_PARSE_WORK;
	if (nr && unwind_entries_extent(image, table->fde_ranges, nr, &start, &end)) {
		table->first_code = min_t(u64, start / UNWIND_CHUNK_SIZE, nr);
		table->end_code = min_t(u64, DIV_ROUND_UP(end, UNWIND_CHUNK_SIZE), nr);
		table->has_entries = unsorted || image->eh_frame_hdr || image->sframe;
	}
	return table;
}

static void publish(struct unwind_loader *l, const struct unwind_watch *watch)
{
	const struct unwind_source *src = &l->src;

	l->table = unwind_table_insert(l->table, watch, src->read_flags & UNWIND_READ_AHEAD);
	if (src->inode && l->table->nr_chunks && unwind_version_is_final(src, &l->table->version))
		WRITE_ONCE(l->table->no_writers, true);	/* pairs with unwind_table_use() */
}

static void create_table(struct unwind_loader *l)
{
	struct unwind_version version = { .size = l->src.vdso_size };
	const struct unwind_source *src = &l->src;
	struct unwind_watch watch;
	bool reliable = true;
	unsigned int nr;
	u64 time = 0;

	if (src->inode)
		reliable = unwind_version_take(src, &version, &time);
	/* Not earlier, because taking the version can invalidate the pages of a remote file. */
	unwind_table_watch(&watch, unwind_source_key(src));
	if (src->inode && reliable)
		reliable = unwind_version_is_reliable(src, &version, time);
	nr = open_image(l, version.size, reliable);
	l->table = new_table(l, nr);
	if (!l->table)
		goto out;
	l->table->version = version;

	/* What a JIT writes through a mapping is noted as having no rules, to keep it cheap. */
	l->table->while_mapped = !reliable && !nr && mapping_writably_mapped(&src->inode->i_data);
	if (!l->reader.failed && (reliable || l->table->while_mapped))
		publish(l, &watch);
out:
	unwind_table_unwatch(&watch);
}

/**
 * unwind_loader_close - end the compiling of a file
 * @l: the loader that unwind_load_rule() has left
 */
void unwind_loader_close(struct unwind_loader *l)
{
	struct unwind_slots *slot = l->slot;

	unwind_reader_close(&l->reader);
	if (l->table)
		unwind_table_put(l->table);
	if (l->src.file)
		fput(l->src.file);
	kvfree(l);
	unwind_slot_put(slot);
}

static struct unwind_loader *open_loader(const struct unwind_source *src)
{
	struct unwind_slots *slot = unwind_slot_get(src->deadline, src->read_flags);
	struct unwind_loader *l = slot ? kvmalloc(sizeof(*l), UNWIND_GFP) : NULL;

	if (!l) {
		if (slot)
			unwind_slot_put(slot);
		return NULL;
	}
	l->src = *src;
	l->slot = slot;
	if (src->file)
		get_file(src->file);

	l->table = unwind_table_get(unwind_source_key(src));
	if (!l->table)
		create_table(l);
	/* Headers that no longer fit the table are those of a later version. */
	else if (open_image(l, l->table->version.size, l->table->nr_chunks) != l->table->nr_chunks)
		l->reader.failed = true;
	if (l->table && !l->reader.failed)
		return l;
	unwind_loader_close(l);
	return NULL;
}

/* Returns the entry that precedes chunk @nr, or NULL if there is no memory or a read has failed. */
static struct unwind_entry *compile(struct unwind_loader *l, unsigned int nr)
{
	const struct unwind_fde_range *ranges = l->table->fde_ranges;
	struct unwind_entry *entry;
	size_t size;

	/* Each parse starts with the same budget, so a chunk does not depend on who compiled it. */
	l->reader.image.budget = UNWIND_MAX_PARSE_WORK;
	size = unwind_compile_chunk(&l->compiler, &l->reader.image, nr, ranges ? &ranges[nr] : NULL,
				    unwind_derives_tables());
	if (!size || l->reader.failed)
		return NULL;
	size = kmalloc_size_roundup(sizeof(*entry) + size);
	entry = kvmalloc(size, UNWIND_TABLE_GFP | __GFP_RECLAIMABLE);
	if (!entry)
		return NULL;
	*entry = (struct unwind_entry) { .table = l->table, .bytes = size, .nr = nr };
	if (!(l->src.read_flags & UNWIND_READ_AHEAD))
		entry->uses = -1;
	unwind_write_chunk(&l->compiler, (struct unwind_chunk *)(entry + 1));
	return entry;
}

static enum unwind_answer load_rule(struct unwind_loader *l, u64 offset,
				    const struct unwind_user_abi *abi, struct unwind_rule *rule)
{
	struct unwind_entry *entry;

	if (offset / UNWIND_CHUNK_SIZE >= l->table->nr_chunks ||
	    l->table->word_size != abi->word_size)
		return UNWIND_NO_TABLE;
	entry = compile(l, offset / UNWIND_CHUNK_SIZE);
	if (!entry)
		return UNWIND_NOT_KNOWN_YET;
	*rule = *unwind_chunk_lookup((struct unwind_chunk *)(entry + 1), offset);
	if (!unwind_table_add_chunk(entry))
		unwind_count(UNWIND_STAT_TABLE_UNCOMPILED);
	return unwind_answer_of(rule);
}

/**
 * unwind_load_rule - get a rule that is not in the compiled tables
 * @loader: where a walk keeps its loader, which is NULL at first. The walk must close it.
 * @src: the file
 * @offset: the file offset of a byte of code
 * @abi: the ABI that the task runs the code in
 * @rule: holds the frame pointer rule, and receives a better one if there is any
 *
 * Context: Process context; it may sleep until @src->deadline.
 * Return: What is known about the code.
 */
enum unwind_answer unwind_load_rule(struct unwind_loader **loader, const struct unwind_source *src,
				    u64 offset, const struct unwind_user_abi *abi,
				    struct unwind_rule *rule)
{
	enum unwind_answer answer = UNWIND_NOT_KNOWN_YET;

	if (*loader && (*loader)->table->key != unwind_source_key(src)) {
		unwind_loader_close(*loader);
		*loader = NULL;
	}
	*loader = *loader ?: open_loader(src);
	if (*loader)
		answer = load_rule(*loader, offset, abi, rule);

	unwind_count(UNWIND_STAT_TABLE_MISSES);
	unwind_count(answer == UNWIND_HAS_RULE ? UNWIND_STAT_RULES_DECODED :
						 UNWIND_STAT_RULES_MISSING);
	return answer;
}

/* The first chunk from @nr up to @end that is code and is not compiled, or else @end. */
static unsigned int next_missing(struct unwind_table *table, unsigned int nr, unsigned int end)
{
	for (nr = max(nr, table->first_code); nr < min(end, table->end_code); nr++) {
		if (!rcu_access_pointer(table->chunks[nr]))
			return nr;
	}
	return end;
}

static bool is_wanted(const struct unwind_source *src, unsigned int nr, unsigned int end, bool once)
{
	struct unwind_table *table;

	guard(rcu)();
	table = unwind_table_find(unwind_source_key(src));
	if (!table)
		return true;
	/* The flag is only a hint, and races with other tasks that compile. */
	return once ? !READ_ONCE(table->prepared) : next_missing(table, nr, end) < end;
}

/**
 * unwind_load_ahead - compile the code in a part of a file, before any walk needs it
 * @src: the file, with UNWIND_READ_AHEAD
 * @start: the file offset at which the part starts, below UNWIND_MAX_LOAD_SIZE
 * @end: the offset at which it ends
 * @once: do nothing if that has been tried for the file's table before, with enough time
 *
 * This stops after UNWIND_AHEAD_CHUNKS, at the deadline, and when there is no room.
 *
 * Context: Process context; it may sleep until @src->deadline.
 * Return: false if there was no need, no room or no way to read the file.
 */
bool unwind_load_ahead(const struct unwind_source *src, u64 start, u64 end, bool once)
{
	unsigned int last = DIV_ROUND_UP(min(end, UNWIND_MAX_LOAD_SIZE), UNWIND_CHUNK_SIZE);
	unsigned int nr = start / UNWIND_CHUNK_SIZE, left = UNWIND_AHEAD_CHUNKS;
	struct unwind_entry *entry;
	struct unwind_loader *l;

	if (!is_wanted(src, nr, last, once) || !unwind_table_has_room(true))
		return false;
	l = open_loader(src);
	if (!l)
		return false;
	if (!l->table->has_entries)
		left = unwind_derives_tables() ? UNWIND_AHEAD_DERIVED_CHUNKS : 0;

	/* Pairs with is_wanted(). */
	WRITE_ONCE(l->table->prepared, true);
	while ((nr = next_missing(l->table, nr, last)) < last && left--) {
		/* The table can be removed at any time. This only saves work then. */
		if (!data_race(l->table->listed))
			break;
		if (!unwind_may_go_on(src->deadline, src->read_flags)) {
			/* The next miss goes on here, unless the rules take long to derive. */
			WRITE_ONCE(l->table->prepared, !l->table->has_entries);
			break;
		}
		entry = compile(l, nr++);
		if (!entry || !unwind_table_add_chunk(entry))
			break;
		cond_resched();
	}
	unwind_loader_close(l);
	return true;
}
