// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the code that has no caller.
 *
 * The entry point of a process or a thread clears the frame pointer without saving it, as
 * the ABI asks. A scheduler of user threads moves to a stack of its own. Either then makes
 * calls, and never restores the stack pointer. The walker does not check such an end of the
 * stack, so any doubt counts against it.
 */
#include "graph.h"

/**
 * struct region - the nodes that can be reached after a frame has been given up
 * @nr: how many there are
 * @nodes: their numbers. They are also marked in the graph.
 * @sp: for each, how far sp has moved up since then
 */
struct region {
	unsigned int	nr;
	u16		nodes[UNWIND_OUTERMOST_NODES];
	s16		sp[UNWIND_OUTERMOST_NODES];
};

static bool is_stack_register(u8 reg)
{
	return reg == unwind_derive_abi()->sp || reg == unwind_derive_abi()->fp;
}

static bool clears_fp(const struct unwind_node *node)
{
	return node->ops[0].kind == UNWIND_OP_ZERO && node->ops[0].dst == unwind_derive_abi()->fp &&
	       unwind_rule_is_entry(&node->rule) && node->rule.fp_base == UNWIND_BASE_FP;
}

/* Does node @i overwrite sp with a value that its function cannot have derived from sp? */
static bool switches_stack(const struct unwind_graph *g, unsigned int i)
{
	const struct unwind_op *op = g->nodes[i].ops;
	struct unwind_image *image = g->text.segment.image;
	u8 sp = unwind_derive_abi()->sp;
	unsigned int n;

	if (!has_rule(&g->nodes[i]))
		return false;
	if (op->dst != sp || !(op->kind == UNWIND_OP_ALIGN ||
			       ((op->kind == UNWIND_OP_LOAD || op->kind == UNWIND_OP_MOVE) &&
				!is_stack_register(op->src))))
		return false;

	for (n = 0; n < UNWIND_OUTERMOST_NODES && n <= i && unwind_spend(image, 1); n++) {
		const struct unwind_op *earlier = g->nodes[i - n].ops;

		if (n && op->kind != UNWIND_OP_LOAD && earlier->src == sp &&
		    (earlier->kind == UNWIND_OP_STORE ||
		     (earlier->kind == UNWIND_OP_MOVE && earlier->dst != sp)))
			return false;
		if (unwind_starts_function(g, i - n) && g->nodes[i - n].flow != UNWIND_FLOW_RETURN)
			return true;
	}
	return false;
}

static bool add(struct unwind_graph *g, struct region *r, unsigned int i, s64 sp)
{
	if (i >= g->nr || r->nr == UNWIND_OUTERMOST_NODES || sp != (s16)sp)
		return false;
	if (!g->nodes[i].marked) {
		g->nodes[i].marked = true;
		r->nodes[r->nr] = i;
		r->sp[r->nr++] = sp;
	}
	return true;
}

/* Is node @i the start of another function? What follows a last call often looks like one. */
static bool is_other_function(const struct unwind_graph *g, unsigned int i)
{
	return i >= g->nr || g->nodes[i].called ||
	       (unwind_starts_function(g, i) && g->nodes[i].flow != UNWIND_FLOW_RETURN);
}

/* Assembly often has an epilogue after its last call, which is never reached. Is this one? */
static bool is_bare_epilogue(const struct unwind_graph *g, unsigned int i)
{
	if (i < g->nr && g->nodes[i].ops[1].kind == UNWIND_OP_LOAD &&
	    g->nodes[i].ops[1].dst == unwind_derive_abi()->fp && sp_change(&g->nodes[i]))
		i++;
	return i < g->nr && g->nodes[i].flow == UNWIND_FLOW_RETURN;
}

/* Add the successors of entry @n of @r. Returns false if it may get back to the old frame. */
static bool follow(struct unwind_graph *g, struct region *r, unsigned int n, bool at_entry_point)
{
	unsigned int i = r->nodes[n];
	const struct unwind_node *node = &g->nodes[i];
	const struct unwind_op *op = node->ops;
	s64 sp = r->sp[n];

	if (op->kind > UNWIND_OP_STORE && op->dst == unwind_derive_abi()->sp) {
		if (op->kind == UNWIND_OP_MOVE && op->src == op->dst)
			sp += op->offset;
		else if (op->kind != UNWIND_OP_ALIGN)
			return false;
	}
	/* With its frame pointer, a saved context gets its callers back. */
	if (op->kind == UNWIND_OP_LOAD && op->dst == unwind_derive_abi()->fp)
		return false;
	/* An entry point pops its arguments. Anything else that pops has a frame to return from. */
	if (sp > 0 && !at_entry_point)
		return false;

	switch (node->flow) {
	case UNWIND_FLOW_NEXT:
		return add(g, r, i + 1, sp);
	case UNWIND_FLOW_CALL:
		/* A scheduler does not keep the stack aligned, so a push looks like a prologue. */
		if (is_other_function(g, i + 1) &&
		    (at_entry_point || node[1].called || is_aligned(g, node + 1)))
			return true;
		return is_bare_epilogue(g, i + 1) || add(g, r, i + 1, sp);
	case UNWIND_FLOW_BRANCH:
		return add(g, r, i + 1, sp) && add(g, r, node->to, sp);
	case UNWIND_FLOW_JUMP:
		if (node->direct && is_other_function(g, node->to))
			return !at_entry_point;
		return add(g, r, node->to, sp);
	case UNWIND_FLOW_RETURN:
		return false;
	}
	return true;
}

/* Can only node @first and the marked nodes lead to node @i? */
static bool is_private(const struct unwind_graph *g, unsigned int i, unsigned int first)
{
	unsigned int from;

	for (from = g->nodes[i].first_from; from != UNWIND_NO_NODE;
	     from = g->nodes[from].next_from) {
		if (!g->nodes[from].marked)
			return false;
	}
	return !g->nodes[i].called &&
	       (i == first + 1 || !unwind_is_fallen_into(g, i) || g->nodes[i - 1].marked);
}

static void try_region(struct unwind_graph *g, unsigned int first, bool at_entry_point)
{
	bool calls = false, closed;
	struct region r;
	unsigned int n;

	r.nr = 0;
	closed = add(g, &r, first + 1, 0);
	for (n = 0; closed && n < r.nr; n++) {
		calls |= g->nodes[r.nodes[n]].flow == UNWIND_FLOW_CALL;
		closed = follow(g, &r, n, at_entry_point);
	}
	for (n = 0; closed && n < r.nr; n++)
		closed = is_private(g, r.nodes[n], first);

	for (n = 0; n < r.nr; n++) {
		struct unwind_node *node = &g->nodes[r.nodes[n]];

		node->marked = false;
		if (closed && calls) {
			node->conflict = false;
			node->rule = (struct unwind_rule) {
				.ra_base = UNWIND_BASE_NONE, .flags = UNWIND_RULE_DERIVED,
			};
		}
	}
}

/**
 * unwind_graph_mark_outermost - give the code that has no caller the rule that says so
 * @g: a graph from unwind_graph_solve()
 */
void unwind_graph_mark_outermost(struct unwind_graph *g)
{
	unsigned int i;

	for (i = 0; i < g->nr; i++) {
		const struct unwind_node *node = &g->nodes[i];
		bool at_entry_point = clears_fp(node) && !node->conflict;

		if ((at_entry_point || switches_stack(g, i)) &&
		    unwind_spend(g->text.segment.image, UNWIND_OUTERMOST_NODES))
			try_region(g, i, at_entry_point);
	}
}
