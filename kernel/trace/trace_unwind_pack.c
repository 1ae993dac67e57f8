// SPDX-License-Identifier: GPL-2.0
/* Finding the file of each frame, and cutting a stack into parts that fit one event. */
#include <linux/hex.h>
#include <linux/slab.h>
#include <linux/string_helpers.h>
#include <linux/unwind_deferred.h>
#include <linux/unwind_locate.h>
#include <linux/unwind_user.h>

#include "trace_unwind_events.h"

/* The printed size of a frame, without its path and build ID. */
#define FRAME_PRINTED	sizeof(" => +0x0123456789abcdef build_id=\n")

/**
 * struct packer - the state while a stack is split into parts
 * @deadline: when to stop waiting for locks and files, in jiffies
 * @part: the part that is being filled
 * @printed: an upper bound on what it prints
 * @nr_files: how many files it names
 * @files: their mappings
 * @files.start: the first address
 * @files.end: the address after the last
 * @files.offset: the offset in the file at the start
 * @files.printed: the length of the file's line
 * @path: room for d_path()
 */
struct packer {
	unsigned long	deadline;
	struct part	*part;
	unsigned int	printed;
	unsigned int	nr_files;
	struct {
		unsigned long	start;
		unsigned long	end;
		u64		offset;
		unsigned int	printed;
	} files[UNWIND_TRACE_MAX_FILES];
	char		path[UNWIND_TRACE_MAX_TEXT];
};

/* Name the file at @addr in this part. Returns its number, 0 for none, or -ENOSPC. */
static int add_file(struct packer *p, unsigned long addr)
{
	char *line = p->part->text + p->part->text_len;
	unsigned int room = UNWIND_TRACE_MAX_TEXT - p->part->text_len, len;
	char build_id[2 * BUILD_ID_SIZE_MAX + 1] = "-";
	struct unwind_location loc;

	if (unwind_user_locate(addr, &loc, p->path, sizeof(p->path), p->deadline))
		return 0;
	if (p->nr_files == UNWIND_TRACE_MAX_FILES)
		return -ENOSPC;

	if (loc.build_id_size)
		*bin2hex(build_id, loc.build_id, loc.build_id_size) = '\0';
	len = scnprintf(line, room, "\n#%u %s ", p->nr_files + 1, build_id);
	len += string_escape_str(loc.path, line + len, room - len,
				 ESCAPE_OCTAL | ESCAPE_NAP | ESCAPE_APPEND, "\\");
	/* A path that is too long for an empty part is omitted, not truncated. */
	if (len >= room)
		return p->nr_files ? -ENOSPC : 0;

	p->part->text_len += len;
	p->files[p->nr_files].start = loc.start;
	p->files[p->nr_files].end = loc.end;
	p->files[p->nr_files].offset = loc.offset;
	p->files[p->nr_files].printed = len;
	return ++p->nr_files;
}

/* Returns false if the part is full, which an empty one never is. */
static bool add_frame(struct packer *p, unsigned long addr)
{
	unsigned int printed = FRAME_PRINTED;
	struct part *part = p->part;
	u64 offset = addr;
	int file;

	if (part->nr == UNWIND_TRACE_MAX_FRAMES)
		return false;

	for (file = p->nr_files; file; file--) {
		if (addr >= p->files[file - 1].start && addr < p->files[file - 1].end)
			break;
	}
	if (!file)
		file = add_file(p, addr);
	if (file < 0)
		return false;
	if (file) {
		offset += p->files[file - 1].offset - p->files[file - 1].start;
		printed += p->files[file - 1].printed;
	}

	if (p->printed + printed > UNWIND_TRACE_MAX_PRINTED)
		return false;
	p->printed += printed;
	part->offset[part->nr] = offset;
	part->file[part->nr++] = file;
	return true;
}

static_assert(UNWIND_TRACE_MAX_TEXT + FRAME_PRINTED <= UNWIND_TRACE_MAX_PRINTED);

/**
 * trace_unwind_stack_prepare - find the file of each frame, while the task has it mapped
 * @stack: a stack with @stack->trace and @stack->cookie set
 *
 * If an allocation fails, only the inner frames are prepared, or none.
 */
void trace_unwind_stack_prepare(struct trace_unwind_stack *stack)
{
	struct packer *p __free(kfree) = kmalloc(sizeof(*p), UNWIND_GFP);
	const struct unwind_stacktrace *trace = stack->trace;
	unsigned int i = 0;

	INIT_LIST_HEAD(&stack->parts);
	if (!p)
		return;

	p->deadline = unwind_deferred_deadline();
	while (i < trace->nr) {
		p->part = kmalloc(sizeof(*p->part), UNWIND_GFP);
		if (!p->part)
			break;
		p->part->nr = 0;
		p->part->text_len = 0;
		p->printed = 0;
		p->nr_files = 0;
		list_add_tail(&p->part->node, &stack->parts);

		while (i < trace->nr && add_frame(p, trace->entries[i]))
			i++;
	}
}

/**
 * trace_unwind_stack_free - free what trace_unwind_stack_prepare() allocated
 * @stack: the stack
 */
void trace_unwind_stack_free(struct trace_unwind_stack *stack)
{
	struct part *part, *next;

	list_for_each_entry_safe(part, next, &stack->parts, node)
		kfree(part);
}
