// SPDX-License-Identifier: GPL-2.0
/*
 * Deriving rows for code that no table describes, from how it moves the stack pointer.
 *
 * graph.c decodes the code, solve.c finds the rules, and outermost.c finds where stacks end.
 * This file turns the result into rows. A derived rule can be wrong, for instance if there
 * is data between the instructions, so the walker checks each frame that one yields.
 */
#include <linux/build_bug.h>
#include <linux/minmax.h>
#include <linux/slab.h>

#include "../formats.h"
#include "graph.h"

/* The code was decoded, and has no rule or conflicting ones. */
static const struct unwind_rule unknown = {
	.cfa_base = UNWIND_BASE_NONE,
	.ra_base = UNWIND_BASE_CFA | UNWIND_LOAD,
	.fp_base = UNWIND_BASE_NONE,
	.aux_offset = UNWIND_AUX_LOST,
	.flags = UNWIND_RULE_DERIVED,
};

static void add_node(const struct unwind_graph *g, unsigned int i, struct unwind_rows *rows)
{
	const struct unwind_node *node = &g->nodes[i];
	u64 start = g->address + node->start, first = start + node->padding;
	struct unwind_rule rule = node->rule;

	if (unwind_starts_function(g, i) && !node->conflict && node->flow != UNWIND_FLOW_TRAP) {
		unwind_rows_add(rows, start, first, &rule);
		rule.flags |= UNWIND_RULE_START;
		unwind_rows_add(rows, first, first + 1, &rule);
		start = first + 1;
	}
	unwind_rows_add(rows, start, g->address + node[1].start,
			node->conflict || !node->rule.flags ? &unknown : &node->rule);
}

static void add_rows(const struct unwind_graph *g, struct unwind_rows *rows)
{
	struct unwind_rule sigreturn = unwind_rule_sigreturn(rows->abi, UNWIND_RULE_DERIVED);
	bool by_fp = unwind_graph_keeps_fp(g);
	unsigned int i;

	for (i = 0; i < g->nr; i++) {
		const struct unwind_node *node = &g->nodes[i];

		/* The rule for a return address is that of the byte before it. */
		if (node->flow == UNWIND_FLOW_SIGRETURN)
			unwind_rows_add(rows, g->address + node->target - 1,
					g->address + node[1].start, &sigreturn);
		else if (!by_fp || (node->rule.flags && !node->conflict))
			add_node(g, i, rows);
	}
}

/**
 * unwind_derive_rows - add rows for a range that no table covers, from its instructions
 * @code: a cursor on the segment
 * @start: the address from which to decode, at most UNWIND_DERIVE_MARGIN before @rows
 * @end: the address up to which to decode, at most as far behind it
 * @rows: the range, which is at most a chunk, and where to add the rows
 *
 * A few instructions are also read from elsewhere in the segment.
 *
 * Context: Process context; it may sleep.
 * Return: false if there is no memory.
 */
bool unwind_derive_rows(struct unwind_cursor code, u64 start, u64 end, struct unwind_rows *rows)
{
	unsigned int max = min_t(u64, end - start, UNWIND_DERIVE_MAX_NODES);
	struct unwind_graph *g;
	bool done;

	static_assert(UNWIND_MAX_GRAPH_SIZE + U8_MAX < U16_MAX);
	if (rows->abi->word_size != unwind_derive_abi()->word_size ||
	    end - start > UNWIND_MAX_GRAPH_SIZE || !unwind_spend(code.image, 64))
		return true;
	g = kvmalloc(struct_size(g, nodes, max + 2), UNWIND_GFP);
	if (!g)
		return false;
	g->text = (struct unwind_text) { .segment = code };
	g->address = start;
	g->size = end - start;
	g->cut = start != rows->start && start != code.start;
	g->max = max;

	unwind_graph_build(g);
	done = unwind_graph_solve(g);
	/* The rules are not final if the budget has run out. */
	if (done && unwind_spend(code.image, g->nr)) {
		unwind_graph_mark_outermost(g);
		add_rows(g, rows);
	}
	kvfree(g);
	return done;
}
