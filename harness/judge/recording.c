// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "perf_data.h"
#include "recording.h"
#include "util.h"

#define BEFORE_ID	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)
#define AFTER_ID	(PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)

#define LINK_REGISTER_ONLY	(1ULL << 30)

struct record {
	const struct perf_event_header	*header;
	const struct perf_event_attr	*attr;
	const uint64_t			*words, *end;	/* after the header */
	uint64_t			time;
};

struct answer {
	uint64_t	cookie;
	struct frames	frames;
};

static const uint8_t *data;
static uint64_t data_size;
static struct answer *answers;
static size_t nr_answers;

static const void *at(uint64_t offset, uint64_t size)
{
	if (offset > data_size || size > data_size - offset)
		errx(2, "the recording is truncated");
	return data + offset;
}

/* Consume @nr words of a record. */
static const uint64_t *take(struct record *r, uint64_t nr)
{
	if (nr > (uint64_t)(r->end - r->words))
		errx(2, "a record of type %u is truncated", r->header->type);
	r->words += nr;
	return r->words - nr;
}

static unsigned int count_of(const struct perf_event_attr *attr, uint64_t fields)
{
	return __builtin_popcountll(attr->sample_type & fields);
}

/* perf keeps the ID at one position for all events. What it has synthesized has none. */
static const struct perf_event_attr *attr_of(struct record r)
{
	const struct perf_data_header *file = at(0, sizeof(*file));
	const struct perf_event_attr *first = at(file->attrs.offset, PERF_ATTR_SIZE_VER5);
	bool identifier = first->sample_type & PERF_SAMPLE_IDENTIFIER;
	uint64_t id;

	if (r.header->type == PERF_RECORD_SAMPLE) {
		take(&r, identifier ? 0 : count_of(first, BEFORE_ID));
		id = *take(&r, 1);
	} else {
		id = identifier ? r.end[-1] : 0;
	}
	for (uint64_t end = file->attr_size; end <= file->attrs.size; end += file->attr_size) {
		const struct section *ids = at(file->attrs.offset + end - sizeof(*ids),
					       sizeof(*ids));
		const uint64_t *all = at(ids->offset, ids->size);

		for (size_t i = 0; i < ids->size / sizeof(id); i++) {
			if (all[i] == id)
				return at(file->attrs.offset + end - file->attr_size,
					  file->attr_size);
		}
	}
	return first;
}

static uint64_t time_of(struct record r)
{
	if (count_of(r.attr, PERF_SAMPLE_TID | PERF_SAMPLE_TIME) != 2 ||
	    count_of(r.attr, PERF_SAMPLE_READ | PERF_SAMPLE_BRANCH_STACK))
		errx(2, "samples must have a thread and a time, and no counts or branches");
	if (r.header->type == PERF_RECORD_SAMPLE)
		take(&r, count_of(r.attr, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP) + 1);
	else
		take(&r, r.end - r.words - 1 -
		     count_of(r.attr, PERF_SAMPLE_ID | AFTER_ID | PERF_SAMPLE_IDENTIFIER));
	return *take(&r, 1);
}

static void read_callchain(struct sample *s, struct record *r)
{
	uint64_t nr = *take(r, 1);
	const uint64_t *ips = take(r, nr);

	s->limit = r->attr->sample_max_stack ?: PERF_MAX_STACK_DEPTH;
	for (unsigned int i = 0, kernel = 0; i < nr; i++) {
		if (ips[i] == CONTEXT_DEFERRED && i + 1 < nr) {
			s->cookie = ips[i + 1];
			return;
		}
		if (ips[i] == (uint64_t)PERF_CONTEXT_USER) {
			s->got = (struct frames){ ips + i + 1, nr - i - 1 };
			s->limit -= kernel;
			return;
		}
		kernel += ips[i] < (uint64_t)PERF_CONTEXT_MAX;
	}
}

static void read_registers(struct registers *regs, struct record *r)
{
	if (*take(r, 1) == PERF_SAMPLE_REGS_ABI_NONE)
		return;
	for (unsigned int bit = 0; bit < 64; bit++) {
		int number = dwarf_register(bit);
		uint64_t value;

		if (!(r->attr->sample_regs_user >> bit & 1))
			continue;
		value = *take(r, 1);
		if (number >= 0) {
			regs->value[number] = value;
			regs->known |= 1ULL << number;
		}
	}
}

static void read_stack(struct snapshot *snapshot, struct record *r)
{
	uint64_t room = *take(r, 1);

	snapshot->stack = (const uint8_t *)take(r, room / 8);
	snapshot->size = room ? *take(r, 1) : 0;
	if (snapshot->size > room)
		errx(2, "a stack copy is larger than its record");
}

/* For arm64's perf, the kernel subtracts one from a return address that is still in x30. */
static void restore_leaf_caller(struct frames *got)
{
	size_t size = got->nr * sizeof(*got->ips);
	uint64_t *ips = memcpy(zalloc(size), got->ips, size);

	ips[1] += ips[1] & 1;
	got->ips = ips;
}

/* In the second half of execve(), the registers are still those of the old program. */
static void find_mappings(struct snapshot *snapshot, const struct process *process)
{
	uint64_t ip = snapshot->regs.value[DWARF_IP];

	snapshot->mappings = process->mappings;
	if (place_of(process->before_exec, ip).file && !place_of(process->mappings, ip).file) {
		snapshot->mappings = process->before_exec;
		snapshot->size = 0;
	}
}

static void add_sample(struct recording *recording, struct record *r)
{
	const struct perf_event_attr *attr = r->attr;
	bool deferred = *flags_of(attr) & FLAG_DEFER_CALLCHAIN;
	struct sample s = { .walk = deferred ? DEFERRED : IMMEDIATE };
	const struct process *process;
	const uint32_t *ids;

	take(r, count_of(attr, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP));
	ids = (const uint32_t *)take(r, 1);
	process = process_of(ids[0]);
	s.after_exit = process->exited && ids[0] == ids[1];
	take(r, count_of(attr, PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | AFTER_ID |
			 PERF_SAMPLE_PERIOD));
	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		read_callchain(&s, r);
	if (attr->sample_type & PERF_SAMPLE_RAW)
		take(r, ((uint32_t)*take(r, 1) + 4) / 8 - 1);
	if (attr->sample_type & PERF_SAMPLE_REGS_USER)
		read_registers(&s.copy.regs, r);
	if (attr->sample_type & PERF_SAMPLE_STACK_USER)
		read_stack(&s.copy, r);
	else if (s.got.nr > 1 && attr->sample_regs_user == LINK_REGISTER_ONLY)
		restore_leaf_caller(&s.got);
	s.has_chain = attr->sample_type & PERF_SAMPLE_CALLCHAIN && !attr->exclude_callchain_user;
	s.comm = process->comm;
	s.copy.time = r->time;
	find_mappings(&s.copy, process);
	recording->samples = grow(recording->samples, recording->nr, sizeof(s));
	recording->samples[recording->nr++] = s;
}

static void add_answer(struct record *r)
{
	struct answer answer = { .cookie = *take(r, 1) };

	answer.frames.nr = *take(r, 1);
	answer.frames.ips = take(r, answer.frames.nr);
	answers = grow(answers, nr_answers, sizeof(answer));
	answers[nr_answers++] = answer;
}

/* Follow a record that starts with a process ID. */
static void change_process(struct record *r)
{
	const uint32_t *ids = (const uint32_t *)take(r, 1);
	struct process *process = process_of(ids[0]);
	unsigned int misc = r->header->misc;
	struct mapping mapping;
	const uint64_t *range;

	switch (r->header->type) {
	case PERF_RECORD_COMM:
		if (ids[0] == ids[1])
			process->comm = (const char *)r->words;
		if (misc & PERF_RECORD_MISC_COMM_EXEC) {
			process->before_exec = process->mappings;
			process->mappings = NULL;
			process->exited = false;
		}
		break;
	case PERF_RECORD_FORK:
		if (ids[0] != ids[1] && !(misc & PERF_RECORD_MISC_FORK_EXEC)) {
			*process = *process_of(ids[1]);
			process->pid = ids[0];
			process->exited = false;
		}
		break;
	case PERF_RECORD_EXIT:
		process->exited |= ids[0] == *(const uint32_t *)take(r, 1);
		break;
	case PERF_RECORD_MMAP2:
		range = take(r, 7);
		/* The last word has the protection in its lower half. */
		if (!(range[6] & PROT_EXEC))
			break;
		mapping = (struct mapping){ range[0], range[0] + range[1], range[2] };
		mapping.path = (const char *)r->words;
		add_mapping(process, mapping);
		break;
	}
}

static void follow(struct recording *recording, struct record *r)
{
	switch (r->header->type) {
	case PERF_RECORD_SAMPLE:
		add_sample(recording, r);
		break;
	case RECORD_DEFERRED:
		add_answer(r);
		break;
	case PERF_RECORD_LOST:
		recording->lost += take(r, 2)[1];
		break;
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
	case PERF_RECORD_MMAP2:
		change_process(r);
		break;
	}
}

static int by_time(const void *left, const void *right)
{
	const struct record *a = left, *b = right;

	return compare(a->time, b->time) ?: compare((uintptr_t)a->header, (uintptr_t)b->header);
}

static void follow_all(struct recording *recording, struct section section)
{
	struct record *records = NULL, r;
	size_t nr = 0;

	for (uint64_t done = 0; done < section.size; done += r.header->size) {
		r.header = at(section.offset + done, sizeof(*r.header));
		if (r.header->size < sizeof(*r.header))
			errx(2, "a record has no size");
		if (r.header->type >= RECORD_USER_TYPES)
			continue;
		r.words = (const uint64_t *)at(section.offset + done, r.header->size) + 1;
		r.end = r.words + r.header->size / 8 - 1;
		r.attr = attr_of(r);
		r.time = time_of(r);
		records = grow(records, nr, sizeof(r));
		records[nr++] = r;
	}
	if (!nr)
		errx(2, "the recording is empty");
	qsort(records, nr, sizeof(r), by_time);
	for (size_t i = 0; i < nr; i++)
		follow(recording, &records[i]);
	free(records);
}

static int by_cookie(const void *a, const void *b)
{
	return compare(((const struct answer *)a)->cookie, ((const struct answer *)b)->cookie);
}

/* A sample whose cookie has no answer keeps no frames. */
static void join_answer(struct sample *s)
{
	struct answer key = { s->cookie }, *answer;

	answer = nr_answers ? bsearch(&key, answers, nr_answers, sizeof(key), by_cookie) : NULL;
	if (answer)
		s->got = answer->frames;
}

void read_recording(struct recording *recording, const char *path)
{
	const struct perf_data_header *header;
	int fd = open(path, O_RDONLY);
	struct stat stat;

	if (fd < 0 || fstat(fd, &stat))
		err(2, "%s", path);
	data_size = stat.st_size;
	data = mmap(NULL, data_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (data == MAP_FAILED)
		err(2, "%s", path);
	header = at(0, sizeof(*header));
	if (memcmp(header->magic, PERF_DATA_MAGIC, sizeof(header->magic)) ||
	    header->size < sizeof(*header) || header->attr_size < PERF_ATTR_SIZE_VER5)
		errx(2, "%s is not a file that perf record has written", path);

	follow_all(recording, header->data);
	if (nr_answers)
		qsort(answers, nr_answers, sizeof(*answers), by_cookie);
	for (size_t n = 0; n < recording->nr; n++) {
		if (recording->samples[n].cookie)
			join_answer(&recording->samples[n]);
	}
}
