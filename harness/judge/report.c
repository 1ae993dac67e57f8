// SPDX-License-Identifier: GPL-2.0
#include "report.h"
#include "util.h"

#define SHOWN	5

/* The stacks of one verdict that have the same last right frame. */
struct fault {
	struct judgement	first;
	struct sample		sample;
	struct place		place;
	unsigned long		times;
};

struct tally {
	unsigned long	stacks, exact, plausible, cut_short, false_frame;
	unsigned long	by_tables, invented, outside_code, beyond_stock, stock_unseen;
	unsigned long	complete, stackless;
	struct fault	*faults;
	size_t		nr_faults;
};

static const char * const walk_names[NR_WALKS] = { "immediate", "deferred", "listed" };
static struct tally tallies[NR_WALKS];
FILE *named_stacks;

static const char *name_of(struct judgement j)
{
	if (j.verdict == EXACT)
		return j.unproven ? "plausible" : "exact";
	return j.verdict == SHORT ? "short" : "false";
}

static void note_fault(struct tally *t, const struct sample *s, struct judgement j,
		       unsigned long times)
{
	struct fault fault = { j, *s, .times = times };

	if (j.frame)
		fault.place = place_of(s->copy.mappings, s->got.ips[j.frame - 1]);
	for (struct fault *f = t->faults; f < t->faults + t->nr_faults; f++) {
		if (f->first.verdict == j.verdict && f->first.beyond_stock == j.beyond_stock &&
		    f->place.file == fault.place.file && f->place.offset == fault.place.offset) {
			f->times += times;
			return;
		}
	}
	t->faults = grow(t->faults, t->nr_faults, sizeof(fault));
	t->faults[t->nr_faults++] = fault;
}

static void print_names(const struct sample *s, struct judgement j)
{
	fprintf(named_stacks, "%s %s", walk_names[s->walk], name_of(j));
	for (unsigned int i = 0; i < s->got.nr; i++) {
		fputc(' ', named_stacks);
		print_name(named_stacks, s->copy.mappings, s->got.ips[i] - !!i);
	}
	fputc('\n', named_stacks);
}

void count_stack(const struct sample *s, struct judgement j, bool complete, unsigned long times)
{
	struct tally *t = &tallies[s->walk];

	t->stacks += times;
	t->complete += times * complete;
	if (j.verdict == FALSE_FRAME) {
		t->false_frame += times;
		t->by_tables += times * j.by_tables;
		t->invented += times * j.invented;
		t->outside_code += times * j.outside_code;
		t->beyond_stock += times * j.beyond_stock;
		t->stock_unseen += times * j.stock_unseen;
	} else if (j.verdict == SHORT) {
		t->cut_short += times;
	} else if (j.unproven) {
		t->plausible += times;
	} else {
		t->exact += times;
	}
	if (j.verdict != EXACT)
		note_fault(t, s, j, times);
	if (named_stacks)
		print_names(s, j);
}

void count_stackless(const struct sample *s)
{
	tallies[s->walk].stackless++;
}

static void print_fault(const struct fault *f)
{
	const struct sample *s = &f->sample;
	struct judgement j = f->first;

	printf("%s %s: %lu%s", walk_names[s->walk], name_of(j), f->times,
	       j.beyond_stock ? " beyond the stock walk" : "");
	if (j.frame) {
		printf(" after frame %u, ", j.frame - 1);
		print_place(stdout, s->copy.mappings, s->got.ips[j.frame - 1]);
	} else {
		printf(" in the first frame");
	}
	if (j.verdict == FALSE_FRAME) {
		printf("; got ");
		print_place(stdout, s->copy.mappings, s->got.ips[j.frame]);
	}
	if (j.expected) {
		printf("; expected ");
		print_place(stdout, s->copy.mappings, j.expected);
	}
	printf("\n");
}

static int worst_first(const void *left, const void *right)
{
	const struct fault *a = left, *b = right;

	return compare(b->first.beyond_stock, a->first.beyond_stock) ?: compare(b->times, a->times);
}

static void print_faults(const struct tally *t, enum verdict verdict)
{
	for (size_t i = 0, shown = 0; i < t->nr_faults && shown < SHOWN; i++) {
		if (t->faults[i].first.verdict == verdict) {
			print_fault(&t->faults[i]);
			shown++;
		}
	}
}

void print_report(unsigned long lost)
{
	for (enum walk walk = 0; walk < NR_WALKS; walk++) {
		struct tally *t = &tallies[walk];

		if (!t->stacks && !t->stackless)
			continue;
		printf("%s counts: stacks=%lu exact=%lu plausible=%lu short=%lu false=%lu",
		       walk_names[walk], t->stacks, t->exact, t->plausible, t->cut_short,
		       t->false_frame);
		printf(" by_tables=%lu invented=%lu outside_code=%lu", t->by_tables, t->invented,
		       t->outside_code);
		printf(" beyond_stock=%lu stock_unseen=%lu", t->beyond_stock, t->stock_unseen);
		printf(" complete=%lu stackless=%lu lost=%lu\n", t->complete, t->stackless, lost);
		if (t->nr_faults)
			qsort(t->faults, t->nr_faults, sizeof(*t->faults), worst_first);
		print_faults(t, FALSE_FRAME);
		print_faults(t, SHORT);
	}
}
