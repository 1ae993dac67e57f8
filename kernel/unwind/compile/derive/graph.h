/* SPDX-License-Identifier: GPL-2.0 */
/* The control flow graph from which rules are derived, and the passes over it. */
#ifndef _UNWIND_GRAPH_H
#define _UNWIND_GRAPH_H

#include <asm/unwind_user_insn.h>

#include "effect.h"
#include "text.h"

#define UNWIND_NO_NODE		U16_MAX
#define UNWIND_MAX_GRAPH_SIZE	(UNWIND_CHUNK_SIZE + 2 * UNWIND_DERIVE_MARGIN)

/**
 * struct unwind_node - instructions that all have the same rule
 * @rule: that rule. Its flags are 0 while it is not known.
 * @ops: the operations of the last instruction. The others use neither sp nor fp.
 * @target: with @direct, the position that the last instruction jumps to or calls, which
 *	may be outside the graph. For a signal trampoline, the position of that.
 * @start: the position of the first instruction. The node ends where the next starts.
 * @to: the node at @target, or UNWIND_NO_NODE
 * @first_from: the first node that jumps into this one, or UNWIND_NO_NODE
 * @next_from: the next node that jumps to @to, or UNWIND_NO_NODE
 * @flow: the &enum unwind_flow of the last instruction
 * @padding: the bytes of nops with which it starts, up to an aligned address
 * @direct: see &struct unwind_insn
 * @by_got: likewise
 * @called: a direct call leads to its first instruction after @padding
 * @jumped_to: a jump or a branch leads there
 * @branched_to: a conditional branch leads there
 * @cold: it is among the cold parts of functions, whose other parts are far away
 * @conflict: two different rules have reached it
 * @marked: for use within one pass, which clears it again
 */
struct unwind_node {
	struct unwind_rule	rule;
	struct unwind_op	ops[UNWIND_INSN_OPS];
	s32			target;
	u16			start;
	u16			to;
	u16			first_from;
	u16			next_from;
	u8			flow;
	u8			padding;
	bool			direct:1;
	bool			by_got:1;
	bool			called:1;
	bool			jumped_to:1;
	bool			branched_to:1;
	bool			cold:1;
	bool			conflict:1;
	bool			marked:1;
};

/**
 * struct unwind_graph - the control flow graph of a range of code
 * @text: the segment that holds the range
 * @address: the link-time address of position 0
 * @size: the size of the range
 * @cut: position 0 is arbitrary, and may be inside an instruction
 * @max: the most nodes that there is room for
 * @nr: the number of @nodes
 * @called: a bit for each position to which a direct call leads
 * @nodes: the nodes by address, and one more that only marks the end
 */
struct unwind_graph {
	struct unwind_text	text;
	u64			address;
	unsigned int		size;
	bool			cut;
	unsigned int		max;
	unsigned int		nr;
	u64			called[UNWIND_MAX_GRAPH_SIZE / 64];
	struct unwind_node	nodes[];
};

static inline bool has_rule(const struct unwind_node *node)
{
	return node->rule.flags;
}

static inline bool has_frame(const struct unwind_node *node)
{
	return has_rule(node) && !unwind_rule_is_entry(&node->rule);
}

static inline u64 address_of(const struct unwind_graph *g, const struct unwind_node *node)
{
	return g->address + node->start + node->padding;
}

static inline bool is_aligned(const struct unwind_graph *g, const struct unwind_node *node)
{
	return address_of(g, node) % ARCH_UNWIND_USER_FUNCTION_ALIGN == 0;
}

static inline s32 sp_change(const struct unwind_node *node)
{
	const struct unwind_op *op = node->ops;

	return op->kind == UNWIND_OP_MOVE && op->dst == unwind_derive_abi()->sp &&
	       op->src == op->dst ? op->offset : 0;
}

/* Can the next node be reached from this one? A call is assumed to return. */
static inline bool unwind_falls_through(const struct unwind_node *node)
{
	return node->flow < UNWIND_FLOW_JUMP;
}

/* Does control certainly get from the node before node @i to that one? */
static inline bool unwind_is_fallen_into(const struct unwind_graph *g, unsigned int i)
{
	return i && unwind_falls_through(&g->nodes[i - 1]) &&
	       g->nodes[i - 1].flow != UNWIND_FLOW_CALL;
}

/* The passes, in their order: graph.c, solve.c and outermost.c */
void unwind_graph_build(struct unwind_graph *g);
bool unwind_graph_solve(struct unwind_graph *g);
void unwind_graph_mark_outermost(struct unwind_graph *g);

/* layout.c */
bool unwind_may_leave_arguments(const struct unwind_graph *g, unsigned int i);
void unwind_graph_mark_cold(struct unwind_graph *g);
bool unwind_follows_filler(const struct unwind_graph *g, unsigned int i);
bool unwind_may_start_function(const struct unwind_graph *g, unsigned int i);
bool unwind_starts_function(const struct unwind_graph *g, unsigned int i);
bool unwind_graph_keeps_fp(const struct unwind_graph *g);

#endif /* _UNWIND_GRAPH_H */
