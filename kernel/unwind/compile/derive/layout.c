// SPDX-License-Identifier: GPL-2.0
/* What the layout of the code in a graph tells about its functions, from how compilers work. */
#include <linux/minmax.h>

#include "graph.h"

/**
 * unwind_may_leave_arguments - may a call leave arguments on the stack?
 * @g: a graph
 * @i: the number of the call, whose next node has a rule
 *
 * Return: true if so. Its frame is then larger than that of the next node, if it does not return.
 */
bool unwind_may_leave_arguments(const struct unwind_graph *g, unsigned int i)
{
	const struct unwind_node *call = &g->nodes[i];
	unsigned int n;

	if (call[1].rule.cfa_base != UNWIND_BASE_SP || sp_change(call + 1) > 0)
		return false;
	for (n = 0; n < UNWIND_DERIVE_ARGUMENT_NODES && n < i; n++) {
		const struct unwind_node *node = call - n - 1;

		if (node->flow > UNWIND_FLOW_CALL || sp_change(node))
			return sp_change(node) < 0;
	}
	return false;
}

/* A cold part jumps back to its function. It is no tail call unless its frame is empty. */
static bool jumps_back(const struct unwind_node *node)
{
	s64 distance = (s64)node->target - node->start;

	return node->flow == UNWIND_FLOW_JUMP && node->direct &&
	       (distance > UNWIND_DERIVE_COLD_JUMP || distance < -UNWIND_DERIVE_COLD_JUMP) &&
	       !unwind_rule_is_entry(&node->rule);
}

/**
 * unwind_graph_mark_cold - set &unwind_node.cold
 * @g: a graph with some rules
 *
 * Cold parts are short, and are compiled for size. So they have many long jumps, and no padding.
 */
void unwind_graph_mark_cold(struct unwind_graph *g)
{
	struct unwind_node *nodes = g->nodes;
	unsigned int i, first = 0, last = 0, end;

	for (i = 0; i < g->nr; i++)
		nodes[i].cold = false;
	for (i = 0; i < g->nr; i++) {
		if (nodes[i].padding) {
			first = i;
			last = 0;
		}
		if (!jumps_back(&nodes[i]))
			continue;
		if (last && i - last < UNWIND_DERIVE_COLD_NODES) {
			first = max_t(int, first, last - UNWIND_DERIVE_COLD_NODES);
			end = min_t(u32, i + UNWIND_DERIVE_COLD_NODES, g->nr);
			for (; first < end && (first <= i || !nodes[first].padding); first++)
				nodes[first].cold = true;
		}
		last = i;
	}
}

/**
 * unwind_follows_filler - does a node follow the traps with which a linker aligns a function?
 * @g: a graph
 * @i: the number of the node
 *
 * Return: true if so.
 */
bool unwind_follows_filler(const struct unwind_graph *g, unsigned int i)
{
	const struct unwind_node *node = &g->nodes[i];

	return i > 1 && node[-1].flow == UNWIND_FLOW_TRAP && !node[-1].jumped_to &&
	       !node->branched_to && !unwind_falls_through(node - 2) &&
	       is_aligned(g, node);
}

/**
 * unwind_may_start_function - is a node worth a search for a prologue?
 * @g: a graph
 * @i: the number of the node
 *
 * Return: true if no branch leads there, and the code before it may have ended a function.
 */
bool unwind_may_start_function(const struct unwind_graph *g, unsigned int i)
{
	const struct unwind_node *node = &g->nodes[i];

	if (node->flow == UNWIND_FLOW_TRAP || node->branched_to || unwind_is_fallen_into(g, i))
		return false;
	return !i || node[-1].flow != UNWIND_FLOW_CALL || node->padding || sp_change(node) < 0;
}

/**
 * unwind_starts_function - does a function start at a node, after its padding?
 * @g: a graph with rules
 * @i: the number of the node
 *
 * Return: true if it may. That includes the cases of a switch in a function without a frame.
 */
bool unwind_starts_function(const struct unwind_graph *g, unsigned int i)
{
	const struct unwind_node *node = &g->nodes[i];

	if (!unwind_rule_is_entry(&node->rule))
		return false;
	return node->called || !i ||
	       (!node->branched_to && !unwind_is_fallen_into(g, i) &&
		!(node[-1].flow == UNWIND_FLOW_CALL && unwind_rule_is_entry(&node[-1].rule) &&
		  !node->padding));
}

/* A rule that comes from a return tells where fp is saved, but not whether fp points there. */
static bool may_have_record(const struct unwind_node *node)
{
	return node->rule.fp_offset == -unwind_derive_abi()->record_cfa;
}

/**
 * unwind_graph_keeps_fp - are nearly all calls made with a frame record?
 * @g: a graph with rules
 *
 * Return: true if so. The code may then be that of a runtime that keeps the frame pointer
 * valid, and moves sp in its own ways.
 */
bool unwind_graph_keeps_fp(const struct unwind_graph *g)
{
	const struct unwind_node *node;
	int balance = 0;

	for (node = g->nodes; node < g->nodes + g->nr; node++) {
		if (node->flow != UNWIND_FLOW_CALL || unwind_rule_is_entry(&node->rule))
			continue;
		if (unwind_rule_is_record(&node->rule))
			balance++;
		else if (node->rule.cfa_base == UNWIND_BASE_SP && !may_have_record(node))
			balance -= UNWIND_DERIVE_RECORD_RATIO;
	}
	return balance > 0;
}
