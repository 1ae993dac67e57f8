// SPDX-License-Identifier: GPL-2.0
/*
 * Deriving rows for code that no table describes, from how it moves the stack pointer.
 *
 * The code is decoded once, in order, into a control flow graph. The rule is known at
 * each return and at the target of each call. From there it spreads along the edges
 * in both directions. A node keeps the first rule that reaches it, so the time is
 * linear in the size of the code.
 *
 * The result can be wrong, for instance if there is data between the instructions.
 * The walker therefore checks each frame that a derived rule yields.
 */
#include <linux/minmax.h>
#include <linux/slab.h>
#include <asm/unwind_user_insn.h>

#include "effect.h"
#include "../formats.h"

#define NO_NODE		U16_MAX

/**
 * struct node - instructions that all have the same rule
 * @rule: that rule. Its flags are 0 while it is not known.
 * @ops: the operations of the last instruction. The others change neither sp nor fp.
 * @start: the position of the first instruction. The node ends where the next starts.
 * @target: the position that the last instruction jumps to or calls, or U32_MAX
 * @to: the node at @target, or NO_NODE
 * @first_from: the first node that jumps here, or NO_NODE
 * @next_from: the next node that jumps to @to, or NO_NODE
 * @queued: the node that was the n-th to get a rule, if this is node n
 * @flow: the &enum unwind_flow of the last instruction
 * @padded: it starts with nops, up to an address at which a function may start
 */
struct node {
	struct unwind_rule	rule;
	struct unwind_op	ops[UNWIND_INSN_OPS];
	u32			start;
	u32			target;
	u16			to;
	u16			first_from;
	u16			next_from;
	u16			queued;
	u8			flow;
	bool			padded;
};

/**
 * struct graph - the control flow graph of a range of code
 * @address: the link-time address of position 0
 * @nops_end: the position after the nops with which the open node starts
 * @nodes: its nodes by address, and one more that only marks the end
 * @nr: the number of @nodes, without that one
 * @nr_queued: how many have a rule
 * @nr_spread: how many of those have passed it on, except across calls
 * @nr_backwards: how many have passed it on to a call before them
 * @nr_forwards: how many have passed it on from their own call
 */
struct graph {
	u64		address;
	u32		nops_end;
	struct node	*nodes;
	unsigned int	nr;
	unsigned int	nr_queued;
	unsigned int	nr_spread;
	unsigned int	nr_backwards;
	unsigned int	nr_forwards;
};

static bool falls_through(const struct node *node)
{
	return node->flow < UNWIND_FLOW_JUMP;
}

static bool uses_stack(const struct unwind_op *op)
{
	const struct unwind_user_abi *abi = unwind_derive_abi();

	return op->kind != UNWIND_OP_NONE && (op->dst == abi->sp || op->dst == abi->fp ||
					      op->src == abi->sp || op->src == abi->fp);
}

/* Add the instruction at @pos to the open node, and close that if the rule may change. */
static void add_insn(struct graph *g, const struct unwind_insn *insn, u32 pos, u32 size)
{
	struct node *node = &g->nodes[g->nr];
	u64 target = pos + insn->target;

	if (insn->nop && pos == g->nops_end)
		g->nops_end += insn->size;
	if (insn->flow == UNWIND_FLOW_NEXT && !uses_stack(&insn->ops[0]))
		return;
	/* Linkers fill the space between functions with traps. */
	if (insn->flow == UNWIND_FLOW_TRAP && g->nr && node[-1].flow == UNWIND_FLOW_TRAP &&
	    node->start == pos) {
		node->start += insn->size;
		return;
	}
	/* The rule for a return address is that of the byte before it. */
	if (insn->flow == UNWIND_FLOW_SIGRETURN && node->start == pos && pos)
		node->start--;

	*node = (struct node) {
		.start = node->start, .flow = insn->flow, .first_from = NO_NODE,
		.target = insn->direct && target < size ? target : U32_MAX,
		.padded = g->nops_end > node->start &&
			  (g->address + g->nops_end) % ARCH_UNWIND_USER_FUNCTION_ALIGN == 0,
	};
	memcpy(node->ops, insn->ops, sizeof(node->ops));
	g->nops_end = pos + insn->size;
	g->nodes[++g->nr].start = g->nops_end;
}

/* Decode the @size bytes at @code into at most @max nodes. */
static void decode(struct graph *g, struct unwind_cursor *code, u32 size, unsigned int max)
{
	u8 bytes[8 * ARCH_UNWIND_USER_MAX_INSN];
	unsigned int used = 0, filled = 0;
	struct unwind_insn insn;
	u32 pos;

	g->nodes[0].start = 0;
	for (pos = 0; pos < size && g->nr < max; pos += insn.size, used += insn.size) {
		if (filled - used < ARCH_UNWIND_USER_MAX_INSN) {
			memmove(bytes, bytes + used, filled - used);
			filled -= used;
			for (used = 0; filled < min_t(u32, sizeof(bytes), size - pos); filled++)
				bytes[filled] = unwind_get_u8(code);
		}
		if (code->failed || !unwind_spend(code->image, 2))
			return;
		arch_unwind_user_decode(bytes + used, filled - used, &insn);
		add_insn(g, &insn, pos, size);
	}
}

static unsigned int node_at(const struct graph *g, u32 pos)
{
	unsigned int low = 0, high = g->nr;

	if (pos >= g->nodes[high].start)
		return NO_NODE;
	while (high - low > 1) {
		unsigned int middle = (low + high) / 2;

		if (g->nodes[middle].start <= pos)
			low = middle;
		else
			high = middle;
	}
	return low;
}

static void add_edges(struct graph *g)
{
	unsigned int i;

	for (i = 0; i < g->nr; i++) {
		struct node *node = &g->nodes[i];

		node->to = node_at(g, node->target);
		if (node->to != NO_NODE && node->flow != UNWIND_FLOW_CALL) {
			node->next_from = g->nodes[node->to].first_from;
			g->nodes[node->to].first_from = i;
		}
	}
}

/* Give node @i this rule, if the node exists and has none. */
static void offer(struct graph *g, unsigned int i, struct unwind_rule rule)
{
	if (i >= g->nr || g->nodes[i].rule.flags)
		return;
	g->nodes[i].rule = rule;
	g->nodes[g->nr_queued++].queued = i;
}

static void spread(struct graph *g, unsigned int i)
{
	const struct node *node = &g->nodes[i];
	struct unwind_rule rule = node->rule;
	unsigned int from;

	if (i && falls_through(node - 1) && node[-1].flow != UNWIND_FLOW_CALL &&
	    unwind_rule_before(&rule, node[-1].ops))
		offer(g, i - 1, rule);
	for (from = node->first_from; from != NO_NODE; from = g->nodes[from].next_from) {
		rule = node->rule;
		if (unwind_rule_before(&rule, g->nodes[from].ops))
			offer(g, from, rule);
	}

	rule = node->rule;
	if (node->flow == UNWIND_FLOW_CALL || !unwind_rule_after(&rule, node->ops))
		return;
	if (falls_through(node))
		offer(g, i + 1, rule);
	offer(g, node->to, rule);
}

static void cross_backwards(struct graph *g, unsigned int i)
{
	const struct node *node = &g->nodes[i];

	/* If the stack is empty after a call, then another function starts there. */
	if (i && node[-1].flow == UNWIND_FLOW_CALL && !unwind_rule_is_entry(&node->rule) &&
	    node->rule.ra_base != UNWIND_BASE_NONE)
		offer(g, i - 1, node->rule);
}

/* No jump leads to node @i, and it follows the end of a function or a call and padding. */
static bool starts_function(const struct graph *g, unsigned int i)
{
	const struct node *node = &g->nodes[i];

	return node->first_from == NO_NODE &&
	       (!i || !falls_through(node - 1) ||
		(node[-1].flow == UNWIND_FLOW_CALL && node->padded));
}

static void cross_forwards(struct graph *g, unsigned int i)
{
	if (g->nodes[i].flow == UNWIND_FLOW_CALL && i + 1 < g->nr && !starts_function(g, i + 1))
		offer(g, i + 1, g->nodes[i].rule);
}

/* A call may never return, so the edge after it is followed only when no other is left. */
static void propagate(struct graph *g)
{
	while (g->nr_forwards < g->nr_queued) {
		if (g->nr_spread < g->nr_queued)
			spread(g, g->nodes[g->nr_spread++].queued);
		else if (g->nr_backwards < g->nr_queued)
			cross_backwards(g, g->nodes[g->nr_backwards++].queued);
		else
			cross_forwards(g, g->nodes[g->nr_forwards++].queued);
	}
}

static const struct unwind_op *last_op(const struct node *node)
{
	return &node->ops[node->ops[1].kind != UNWIND_OP_NONE];
}

static bool saves_fp(const struct node *node)
{
	return last_op(node)->kind == UNWIND_OP_STORE &&
	       last_op(node)->src == unwind_derive_abi()->fp;
}

/*
 * Does fp point at a frame record after @node, given whether it did before? This goes by
 * address and not along the edges, so it stays true across an early epilogue.
 */
static bool has_record(const struct node *node, bool before)
{
	const struct unwind_user_abi *abi = unwind_derive_abi();
	const struct unwind_op *op = last_op(node);

	if (saves_fp(node))
		return before && node->rule.fp_base != UNWIND_BASE_FP;
	if (op->kind < UNWIND_OP_MOVE || op->dst != abi->fp)
		return before;
	return op->kind == UNWIND_OP_MOVE && op->src == abi->sp &&
	       node->rule.cfa_base == UNWIND_BASE_SP &&
	       node->rule.cfa_offset == (s64)op->offset + abi->record_cfa;
}

static void find_rules(struct graph *g)
{
	const struct unwind_rule entry = unwind_derived_entry();
	bool record = false, in_switch = false;
	struct node *nodes = g->nodes;
	unsigned int i;

	for (i = 0; i < g->nr; i++) {
		if (nodes[i].flow == UNWIND_FLOW_RETURN)
			offer(g, i, entry);
		else if (nodes[i].flow == UNWIND_FLOW_CALL)
			offer(g, nodes[i].to, entry);
	}
	propagate(g);

	/*
	 * What is left has no return, and no direct call leads to it. After an indirect jump in
	 * a function with a frame record, that is left to the frame pointer: it may be a case.
	 */
	for (i = 0; i < g->nr; i++) {
		if (starts_function(g, i) && (!in_switch || saves_fp(&nodes[i]))) {
			offer(g, i, entry);
			propagate(g);
		}
		in_switch |= nodes[i].flow == UNWIND_FLOW_JUMP && nodes[i].to == NO_NODE &&
			     !unwind_rule_is_entry(&nodes[i].rule);
		record = has_record(&nodes[i], record);
		in_switch &= record;
	}
}

static struct unwind_rule final_rule(const struct node *node, bool record)
{
	const struct unwind_user_abi *abi = unwind_derive_abi();
	struct unwind_rule rule = node->rule;

	if (node->flow == UNWIND_FLOW_SIGRETURN)
		return unwind_rule_sigreturn(abi, UNWIND_RULE_DERIVED);

	/* The walker follows a frame record anyway, so that needs no check. */
	record |= rule.cfa_base == UNWIND_BASE_FP && rule.cfa_offset == abi->record_cfa;
	if (record && rule.fp_offset == -abi->record_cfa) {
		rule = unwind_rule_fp(abi);
		rule.flags = 0;
	}
	return rule;
}

static void add_rows(const struct graph *g, struct unwind_rows *rows)
{
	const struct node *node;
	bool record = false;

	for (node = g->nodes; node < g->nodes + g->nr; node++) {
		struct unwind_rule rule = final_rule(node, record);

		if (node->rule.flags || node->flow == UNWIND_FLOW_SIGRETURN)
			unwind_rows_add(rows, g->address + node->start, g->address + node[1].start,
					&rule);
		record = has_record(node, record);
	}
}

/**
 * unwind_derive_rows - add rows for a range that no table covers, from its instructions
 * @code: a cursor on just the code to decode. It includes the range of @rows, and is at
 *	most two UNWIND_DERIVE_MARGINs larger than a chunk.
 * @rows: the range, and where to add the rows
 *
 * Context: Process context; it may sleep.
 * Return: false if there is no memory.
 */
bool unwind_derive_rows(struct unwind_cursor code, struct unwind_rows *rows)
{
	u32 size = code.end - code.start, max = min_t(u32, size, UNWIND_DERIVE_MAX_NODES);
	struct graph g = { .address = code.start };

	if (rows->abi->word_size != unwind_derive_abi()->word_size)
		return true;
	g.nodes = kvmalloc_array(max + 1, sizeof(*g.nodes), UNWIND_TABLE_GFP);
	if (!g.nodes)
		return false;

	decode(&g, &code, size, max);
	add_edges(&g);
	find_rules(&g);
	add_rows(&g, rows);
	kvfree(g.nodes);
	return true;
}
