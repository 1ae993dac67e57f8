// SPDX-License-Identifier: GPL-2.0
/* Decoding a range of code, in the order of its addresses, into a control flow graph. */
#include <linux/minmax.h>
#include <linux/string.h>

#include "graph.h"

static bool is_called(const struct unwind_graph *g, unsigned int pos)
{
	return pos < g->size && g->called[pos / 64] & BIT_ULL(pos % 64);
}

static bool is_aligned_label(const struct unwind_graph *g, unsigned int pos)
{
	return (g->address + pos) % ARCH_UNWIND_USER_LABEL_ALIGN == 0;
}

static bool uses_stack(const struct unwind_op *op)
{
	const struct unwind_user_abi *abi = unwind_derive_abi();

	return op->kind != UNWIND_OP_NONE && (op->dst == abi->sp || op->dst == abi->fp ||
					      op->src == abi->sp || op->src == abi->fp);
}

static void open_node(struct unwind_graph *g, unsigned int pos)
{
	g->nodes[g->nr] = (struct unwind_node) {
		.start = pos, .to = UNWIND_NO_NODE, .first_from = UNWIND_NO_NODE,
	};
}

/* Add the instruction at @pos to the open node, and close that if the rule may change. */
static void add_insn(struct unwind_graph *g, const struct unwind_insn *insn, unsigned int pos)
{
	struct unwind_node *node = &g->nodes[g->nr];
	unsigned int end = pos + insn->size;
	s64 target = pos + insn->target;

	if (insn->flow == UNWIND_FLOW_NEXT && !uses_stack(&insn->ops[0]) &&
	    (!is_called(g, end) || node->start + node->padding == end))
		return;
	/* Linkers fill the space between functions with traps. */
	if (insn->flow == UNWIND_FLOW_TRAP && g->nr && node[-1].flow == UNWIND_FLOW_TRAP &&
	    node->start == pos && !is_called(g, pos)) {
		node->start = end;
		return;
	}

	node->flow = insn->flow;
	node->direct = insn->direct && target == (s32)target;
	node->by_got = insn->by_got;
	node->target = target;
	memcpy(node->ops, insn->ops, sizeof(node->ops));
	if (node->direct && node->flow == UNWIND_FLOW_CALL && (u64)target < g->size)
		g->called[target / 64] |= BIT_ULL(target % 64);
	g->nr++;
	open_node(g, end);
}

/*
 * Returns the size of the instruction at @pos if it is really padding or data, and otherwise 0.
 * A zero is padding where a function may have ended, and no instruction contains the target
 * of a call.
 */
static unsigned int size_as_data(const struct unwind_graph *g, const struct unwind_insn *insn,
				 unsigned int pos)
{
	const struct unwind_node *node = &g->nodes[g->nr];
	unsigned int i;

	if (insn->zero && node->start == pos && !unwind_is_fallen_into(g, g->nr) &&
	    (!g->nr || node[-1].flow != UNWIND_FLOW_CALL || is_aligned_label(g, pos + 1)))
		return 1;
	for (i = 1; i < insn->size; i++) {
		if (is_called(g, pos + i))
			return i;
	}
	/* After an arbitrary start, the decoder needs a few instructions to fall into step. */
	return g->cut && pos < UNWIND_DERIVE_SYNC ? insn->size : 0;
}

static void decode(struct unwind_graph *g)
{
	unsigned int pos, size, nops_end = 0;
	struct unwind_insn insn;

	g->nr = 0;
	open_node(g, 0);
	for (pos = 0; pos < g->size && g->nr < g->max; pos += insn.size) {
		struct unwind_node *node = &g->nodes[g->nr];

		if (!unwind_text_decode(&g->text, g->address + pos, &insn))
			return;
		size = size_as_data(g, &insn, pos);
		if (size)
			insn = (struct unwind_insn) { .size = size, .flow = UNWIND_FLOW_TRAP };

		if (insn.nop && (pos == node->start || pos == nops_end) && !is_called(g, pos)) {
			nops_end = pos + insn.size;
			if (is_aligned_label(g, nops_end) && nops_end - node->start <= U8_MAX)
				node->padding = nops_end - node->start;
		}
		add_insn(g, &insn, pos);
	}
	/* Close the last node, which may be all that there is. */
	if (g->nr < g->max && g->nodes[g->nr].start < pos) {
		g->nr++;
		open_node(g, pos);
	}
}

static unsigned int node_at(const struct unwind_graph *g, u32 pos)
{
	unsigned int low = 0, count = g->nr;

	if (pos >= g->nodes[count].start || (g->cut && pos < g->nodes[1].start))
		return UNWIND_NO_NODE;
	while (count > 1) {
		unsigned int half = count / 2;

		low += g->nodes[low + half].start <= pos ? half : 0;
		count -= half;
	}
	return low;
}

/* Returns false if a call leads into the middle of a node. */
static bool add_edges(struct unwind_graph *g)
{
	bool in_step = true;
	unsigned int i;

	for (i = 0; i < g->nr; i++) {
		struct unwind_node *node = &g->nodes[i], *to;
		int into;

		if (node->direct)
			node->to = node_at(g, node->target);
		if (node->to == UNWIND_NO_NODE)
			continue;

		to = &g->nodes[node->to];
		into = node->target - to->start - to->padding;
		if (node->flow == UNWIND_FLOW_CALL) {
			to->called |= into <= 0;
			in_step &= into <= 0;
		} else if (into < 0 && node->to && !unwind_falls_through(to - 1)) {
			/* A compiler may put the label of unreachable code after its function. */
			node->flow = node->flow == UNWIND_FLOW_JUMP ? UNWIND_FLOW_TRAP :
								      UNWIND_FLOW_NEXT;
			node->direct = false;
			node->to = UNWIND_NO_NODE;
		} else {
			to->jumped_to |= into <= 0;
			to->branched_to |= into <= 0 && node->flow == UNWIND_FLOW_BRANCH;
			node->next_from = to->first_from;
			to->first_from = i;
		}
	}
	return in_step;
}

/**
 * unwind_graph_build - decode a range of code into nodes and edges
 * @g: a graph whose fields up to @g->max are set
 *
 * The graph ends early if it is full, or if the code cannot be read.
 */
void unwind_graph_build(struct unwind_graph *g)
{
	memset(g->called, 0, sizeof(g->called));
	decode(g);
	if (add_edges(g))
		return;

	/* The target of a backward call was not known when it was decoded. Now it is. */
	decode(g);
	add_edges(g);
}
