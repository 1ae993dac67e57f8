// SPDX-License-Identifier: GPL-2.0
#include "list.h"
#include "report.h"
#include "util.h"

struct listed {
	uint64_t	ips[MAX_DEPTH];
	const char	*names[MAX_DEPTH];	/* if set, the address only tells the file */
	unsigned int	nr;
	bool		has_names;
};

static struct mapping *mappings;
static struct frames *true_stacks;
static size_t nr_true_stacks;

static void add_true_stack(const struct truth *truth)
{
	size_t size = truth->nr * sizeof(*truth->ips);

	for (size_t i = 0; i < nr_true_stacks; i++) {
		if (true_stacks[i].nr == truth->nr && !memcmp(true_stacks[i].ips, truth->ips, size))
			return;
	}
	true_stacks = grow(true_stacks, nr_true_stacks, sizeof(*true_stacks));
	true_stacks[nr_true_stacks++] =
		(struct frames){ memcpy(zalloc(size), truth->ips, size), truth->nr };
}

static void find_true_stacks(const struct recording *recording)
{
	static struct truth truth;

	for (const struct sample *s = recording->samples; s < recording->samples + recording->nr;
	     s++) {
		if (!s->copy.stack)
			continue;
		mappings = s->copy.mappings;
		unwind_by_tables(&truth, &s->copy, s->copy.regs, false);
		if (truth.ending == COMPLETE)
			add_true_stack(&truth);
	}
	if (!nr_true_stacks)
		errx(2, "the recording has no stack copy that can be unwound");
}

/* Returns 0 if the file has no code there. An offset of 0 stands for any. */
static uint64_t address_in(const char *path, uint64_t offset)
{
	for (const struct mapping *m = mappings; m; m = m->older) {
		if (!strcmp(m->path, path) && (!offset || offset - m->offset < m->end - m->start))
			return offset ? m->start + offset - m->offset : m->start;
	}
	return 0;
}

static void add_frame(struct listed *stack, char *word)
{
	char *name = strrchr(word, ':'), *offset = strrchr(word, '+');
	uint64_t *ip = &stack->ips[stack->nr];

	stack->names[stack->nr++] = name ? name + 1 : NULL;
	if (name) {
		*name = '\0';
		*ip = address_in(word, 0);
		stack->has_names = true;
	} else if (offset) {
		*offset = '\0';
		*ip = address_in(word, strtoull(offset + 1, NULL, 16));
	} else {
		*ip = strtoull(word, NULL, 16);
	}
}

/*
 * A name stands for any address in its function. So does the first frame, because the tool and the
 * recording need not have stopped at the same instruction.
 */
static bool stands_for(const struct listed *stack, unsigned int frame, uint64_t true_ip)
{
	struct place got, true_place;

	if (frame && !stack->names[frame])
		return stack->ips[frame] == true_ip;
	got = place_of(mappings, stack->ips[frame]);
	true_place = place_of(mappings, true_ip);
	if (!got.file || got.file != true_place.file)
		return false;
	if (stack->names[frame])
		return file_has_name_at(got.file, true_place.offset, stack->names[frame]);
	return file_same_function(got.file, got.offset, true_place.offset);
}

static enum verdict best_verdict(const struct listed *stack, unsigned int limit)
{
	enum verdict best = FALSE_FRAME;
	uint64_t ips[MAX_DEPTH];

	for (size_t n = 0; n < nr_true_stacks && best != EXACT; n++) {
		struct frames truth = true_stacks[n];
		enum verdict verdict;

		/* The first frame costs the most to compare, so look at the last one before it. */
		if (stack->nr > truth.nr ||
		    (stack->nr && !stands_for(stack, stack->nr - 1, truth.ips[stack->nr - 1])))
			continue;
		for (unsigned int i = 0; i < stack->nr; i++)
			ips[i] = stands_for(stack, i, truth.ips[i]) ? truth.ips[i] : 0;
		verdict = verdict_of((struct frames){ ips, stack->nr }, truth, limit);
		if (verdict < best)
			best = verdict;
	}
	return best;
}

static void judge_stack(const struct listed *stack, unsigned long times, unsigned int limit)
{
	size_t size = stack->nr * sizeof(*stack->ips);
	struct sample s = {
		.walk = LISTED,
		.copy.mappings = mappings,
		.got = { memcpy(zalloc(size), stack->ips, size), stack->nr },
		.limit = limit,
	};
	struct judgement j = { best_verdict(stack, limit) };

	/* The recording need not have every true stack. Names give no evidence, though. */
	if (j.verdict == FALSE_FRAME && !stack->has_names)
		j = judge_by_evidence(&s);
	else if (j.verdict == SHORT)
		j.frame = stack->nr;
	count_stack(&s, j, false, times);
}

void judge_list(FILE *list, const struct recording *recording, unsigned int limit)
{
	static struct listed stack;
	char *line = NULL, *word;
	size_t size;

	find_true_stacks(recording);
	while (getline(&line, &size, list) > 0) {
		char *rest;
		unsigned long times = strtoul(line, &rest, 10);

		if (rest == line)
			errx(2, "this line of the list has no count: %s", line);
		stack.nr = 0;
		stack.has_names = false;
		for (word = strtok(rest, "\n "); word; word = strtok(NULL, "\n ")) {
			if (stack.nr == MAX_DEPTH)
				errx(2, "a stack has more than %d frames", MAX_DEPTH);
			add_frame(&stack, word);
		}
		judge_stack(&stack, times, limit);
	}
}
