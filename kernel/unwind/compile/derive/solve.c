// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the rule for each node of a control flow graph.
 *
 * A rule that is known for one node spreads along the edges in both directions. What is
 * uncertain is where to get the first rule, and whether a call returns. So the evidence is
 * used in the order of its strength, and a node keeps the first rule that reaches it:
 *
 * 1. The frame is empty at a return, and at the target of a call.
 * 2. A call returns if the code after it has a frame, and nothing else leads there.
 * 3. A search from a jump out of the graph, or from code that nothing leads to, may find
 *    a return or a prologue.
 * 4. A call returns unless a function starts after it.
 * 5. Code that only an indirect jump or an exception can lead to has the rule of the
 *    function around it.
 * 6. What is left may be assembly, which calls without a frame and knows which registers
 *    its callees keep; or a function that is only a tail call.
 *
 * A node is queued at most twice, so the time is linear in the size of the graph.
 */
#include <linux/slab.h>

#include "../formats.h"
#include "graph.h"
#include "search.h"

/* Whether a function returns. It is in doubt after a search that could not tell. */
enum fate { FATE_UNKNOWN, FATE_RETURNS, FATE_NEVER_RETURNS, FATE_IN_DOUBT };

/**
 * struct target - what searches have found at the target of a call or a jump
 * @pos: its position, which may be outside the graph
 * @fate: an &enum fate, for the function that starts there.
 * @searched: its rule has been searched for
 * @like: then, a node that has the same rule, or UNWIND_NO_NODE
 */
struct target {
	s32	pos;
	u8	fate;
	bool	searched;
	u16	like;
};

/**
 * struct solver - the state while the rules of a graph are found
 * @g: the graph
 * @search: the memory and the budget for searches
 * @guessing: step 4 has begun
 * @targets: a direct-mapped cache
 * @nr_queued: the number of entries in @queue
 * @nr_spread: how many of them have passed on their rule, except across calls
 * @nr_crossed: how many have passed it across calls too, by step 2
 * @nr_guessed: how many have passed it across calls by step 4
 * @queue: the nodes, in the order in which they got a rule
 */
struct solver {
	struct unwind_graph	*g;
	struct unwind_search	search;
	bool			guessing;
	struct target		targets[UNWIND_DERIVE_TARGETS];
	unsigned int		nr_queued;
	unsigned int		nr_spread;
	unsigned int		nr_crossed;
	unsigned int		nr_guessed;
	u16			queue[];
};

/* Would @rule add that fp points at a frame record? That holds wherever sp goes. */
static bool adds_record(const struct unwind_node *node, const struct unwind_rule *rule)
{
	return unwind_rule_is_record(rule) &&
	       (node->rule.cfa_base & ~UNWIND_LOAD) != UNWIND_BASE_FP &&
	       node->rule.fp_base == rule->fp_base && node->rule.fp_offset == rule->fp_offset;
}

static bool differ(const struct unwind_rule *a, const struct unwind_rule *b)
{
	return (a->cfa_base == b->cfa_base && a->cfa_offset != b->cfa_offset) ||
	       (a->fp_base == b->fp_base && a->fp_offset != b->fp_offset);
}

/* Give node @i this rule, if the node exists and has none. */
static void offer(struct solver *s, unsigned int i, const struct unwind_rule *rule)
{
	struct unwind_node *node;

	if (i >= s->g->nr)
		return;
	node = &s->g->nodes[i];
	if (!has_rule(node) || adds_record(node, rule)) {
		node->rule = *rule;
		s->queue[s->nr_queued++] = i;
		/* A function that makes calls does not lose its caller's fp. */
		if (node->flow == UNWIND_FLOW_CALL && rule->fp_base == UNWIND_BASE_NONE)
			node->conflict = true;
	} else if (differ(&node->rule, rule) && node->flow != UNWIND_FLOW_TRAP) {
		node->conflict = true;
	}
}

static void offer_before(struct solver *s, unsigned int i, struct unwind_rule rule)
{
	struct unwind_node *node = &s->g->nodes[i];

	if (!unwind_rule_before(&rule, node->ops)) {
		/* It may push more than the frame has. */
		node[1].conflict |= sp_change(node) && rule.cfa_base == UNWIND_BASE_SP &&
				    (has_frame(node + 1) || rule.fp_base != UNWIND_BASE_FP);
	} else if (!adds_record(node, &rule)) {
		/* Assembly may set up a frame record, and then use fp for data in a loop. */
		offer(s, i, &rule);
	}
}

static void spread(struct solver *s, unsigned int i)
{
	const struct unwind_node *nodes = s->g->nodes, *node = &nodes[i];
	struct unwind_rule rule = node->rule;
	unsigned int from;

	/* A trap has no use for the stack, so code with any frame may share one. */
	if (node->flow == UNWIND_FLOW_TRAP)
		return;
	if (unwind_is_fallen_into(s->g, i))
		offer_before(s, i - 1, rule);
	for (from = node->first_from; from != UNWIND_NO_NODE; from = nodes[from].next_from)
		offer_before(s, from, rule);

	if (node->flow == UNWIND_FLOW_CALL || !unwind_rule_after(&rule, node->ops))
		return;
	if (unwind_falls_through(node))
		offer(s, i + 1, &rule);
	offer(s, node->to, &rule);
}

static void spread_all(struct solver *s)
{
	while (s->nr_spread < s->nr_queued)
		spread(s, s->queue[s->nr_spread++]);
}

static struct target *target_of(struct solver *s, const struct unwind_node *node)
{
	u32 hash = (u32)node->target * 0x61c88647U >> 16;
	struct target *target = &s->targets[hash % UNWIND_DERIVE_TARGETS];

	if (target->pos != node->target)
		*target = (struct target) { .pos = node->target };
	return target;
}

static enum fate search_callee(struct solver *s, const struct unwind_node *call)
{
	struct unwind_rule rule;

	switch (unwind_search(&s->search, s->g->address + call->target, UNWIND_GOAL_RETURN,
			      &rule)) {
	case UNWIND_FOUND_NO_WAY_OUT:
		return FATE_NEVER_RETURNS;
	case UNWIND_FOUND_RULE:
		return unwind_rule_is_entry(&rule) ? FATE_RETURNS : FATE_IN_DOUBT;
	default:
		return FATE_IN_DOUBT;
	}
}

static enum fate fate_of(struct solver *s, const struct unwind_node *call)
{
	struct target *callee;

	/* A function that is called through a pointer nearly always returns. */
	if (!call->direct)
		return call->by_got ? FATE_IN_DOUBT : FATE_RETURNS;
	callee = target_of(s, call);
	if (callee->fate == FATE_UNKNOWN && s->search.left)
		callee->fate = search_callee(s, call);
	return callee->fate;
}

static bool certainly_returns(struct solver *s, const struct unwind_node *call)
{
	return fate_of(s, call) == FATE_RETURNS;
}

/* In cold code, what follows a call that does not return is likely to be another function's. */
static bool may_return(struct solver *s, const struct unwind_node *call)
{
	return call->cold ? certainly_returns(s, call) : fate_of(s, call) != FATE_NEVER_RETURNS;
}

/* A call preserves only sp and the registers that the callee saves. */
static bool survives_call(const struct unwind_rule *rule)
{
	return (rule->cfa_base & ~UNWIND_LOAD) >= UNWIND_BASE_SP;
}

/* Pass the rule of node @i to the call before it. */
static void cross_backwards(struct solver *s, unsigned int i)
{
	const struct unwind_node *node = &s->g->nodes[i], *call = node - 1;

	if (i && call->flow == UNWIND_FLOW_CALL && has_frame(node) && survives_call(&node->rule) &&
	    !has_rule(call) && (s->guessing || !(node->jumped_to || node->padding)) &&
	    (!(call->cold || unwind_may_leave_arguments(s->g, i - 1)) ||
	     certainly_returns(s, call)))
		offer(s, i - 1, &node->rule);
}

/* Do call @i and the node after it have different frames, although nothing else leads there? */
static bool contradicts_next(struct solver *s, unsigned int i)
{
	const struct unwind_node *call = &s->g->nodes[i], *next = call + 1;

	if (!differ(&next->rule, &call->rule) || !has_frame(next) || next->jumped_to)
		return false;
	if (unwind_may_leave_arguments(s->g, i))
		return certainly_returns(s, call);
	return may_return(s, call);
}

/* Pass the rule of node @i, if that is a call, to the node after it. */
static void cross_forwards(struct solver *s, unsigned int i)
{
	const struct unwind_node *call = &s->g->nodes[i], *next = call + 1;
	enum unwind_found found;
	struct unwind_rule rule;

	if (call->flow != UNWIND_FLOW_CALL || i + 1 == s->g->nr || !survives_call(&call->rule))
		return;
	if (has_rule(next)) {
		if (adds_record(next, &call->rule) ? !call->cold : contradicts_next(s, i))
			offer(s, i + 1, &call->rule);
		return;
	}

	found = unwind_search(&s->search, address_of(s->g, next), UNWIND_GOAL_START, &rule);
	if (found == UNWIND_FOUND_RULE && has_frame(call) && unwind_rule_is_entry(&rule))
		offer(s, i + 1, &rule);
	else if ((found >= UNWIND_FOUND_BODY || !next->padding || next->jumped_to) &&
		 may_return(s, call))
		offer(s, i + 1, &call->rule);
}

static void propagate(struct solver *s)
{
	while (unwind_spend(s->g->text.segment.image, 0)) {
		spread_all(s);
		if (s->nr_crossed < s->nr_queued)
			cross_backwards(s, s->queue[s->nr_crossed++]);
		else if (s->guessing && s->nr_guessed < s->nr_queued)
			cross_forwards(s, s->queue[s->nr_guessed++]);
		else
			return;
	}
}

/* Step 1. */
static void start_at_calls_and_returns(struct solver *s)
{
	const struct unwind_rule entry = unwind_derived_entry();
	unsigned int i;

	for (i = 0; i < s->g->nr; i++) {
		const struct unwind_node *node = &s->g->nodes[i];

		if (node->flow == UNWIND_FLOW_RETURN ||
		    (node->flow == UNWIND_FLOW_JUMP && node->by_got))
			offer(s, i, &entry);
	}
	spread_all(s);
	for (i = 0; i < s->g->nr; i++) {
		if (s->g->nodes[i].called)
			offer(s, i, &entry);
	}
}

/* A function does not return if a call of it is directly followed by another function. */
static void note_callees(struct solver *s)
{
	const struct unwind_node *node;

	for (node = s->g->nodes; node + 1 < s->g->nodes + s->g->nr; node++) {
		if (node->flow == UNWIND_FLOW_CALL && node->direct &&
		    unwind_rule_is_entry(&node[1].rule) &&
		    (has_frame(node) || node[1].called || (!has_rule(node) && sp_change(node + 1))))
			target_of(s, node)->fate = FATE_NEVER_RETURNS;
	}
}

/* Step 3, for the code that nothing leads to. */
static void search_for_prologues(struct solver *s)
{
	struct unwind_rule rule;
	unsigned int i;

	for (i = 0; i < s->g->nr; i++) {
		const struct unwind_node *node = &s->g->nodes[i];

		if (has_rule(node) || !unwind_may_start_function(s->g, i))
			continue;
		if (unwind_search(&s->search, address_of(s->g, node), UNWIND_GOAL_START, &rule) !=
		    UNWIND_FOUND_RULE) {
			if (!unwind_follows_filler(s->g, i))
				continue;
			rule = unwind_derived_entry();
		}
		offer(s, i, &rule);
		propagate(s);
	}
}

/* Step 3, for the edges that leave the graph. If @shared, only from nodes that others jump to. */
static void search_outside(struct solver *s, u8 flow, bool shared)
{
	struct unwind_graph *g = s->g;
	struct unwind_rule rule;
	struct target *target;
	unsigned int i;

	for (i = 0; i < g->nr; i++) {
		const struct unwind_node *node = &g->nodes[i];

		if (has_rule(node) || node->flow != flow || !node->direct ||
		    node->to != UNWIND_NO_NODE || (shared && node->first_from == UNWIND_NO_NODE))
			continue;
		target = target_of(s, node);
		if (target->searched && target->like != UNWIND_NO_NODE) {
			offer(s, i, &g->nodes[target->like].rule);
		} else if (!target->searched && s->search.left) {
			if (unwind_search(&s->search, g->address + node->target, UNWIND_GOAL_RULE,
					  &rule) == UNWIND_FOUND_RULE)
				offer(s, i, &rule);
			target->searched = true;
			target->like = has_rule(node) ? i : UNWIND_NO_NODE;
		}
		propagate(s);
	}
}

/* Jumps from nodes that have a rule tell the rule at their targets without a search. */
static void note_jumps_outside(struct solver *s)
{
	unsigned int i;

	for (i = 0; i < s->g->nr; i++) {
		const struct unwind_node *node = &s->g->nodes[i];

		if (has_rule(node) && node->flow != UNWIND_FLOW_CALL && node->direct &&
		    node->to == UNWIND_NO_NODE && !target_of(s, node)->fate) {
			target_of(s, node)->searched = true;
			target_of(s, node)->like = i;
		}
	}
}

static bool is_indirect_jump(const struct unwind_node *node)
{
	return node->flow == UNWIND_FLOW_JUMP && !node->direct && !node->by_got;
}

/* Is node @i, which nothing leads to, past the prologue of a function? */
static bool is_in_body(struct solver *s, unsigned int i)
{
	struct unwind_rule rule;

	return unwind_search(&s->search, address_of(s->g, &s->g->nodes[i]), UNWIND_GOAL_START,
			     &rule) == UNWIND_FOUND_BODY;
}

/* Step 5, for nodes @first to @end, among which no function is known to start. */
static void fill_function(struct solver *s, unsigned int first, unsigned int end)
{
	const struct unwind_node *nodes = s->g->nodes, *jump = NULL, *call = NULL, *like;
	unsigned int i, last = first;
	bool returns = false, whole;

	for (i = first; i < end; i++) {
		const struct unwind_node *node = &nodes[i];

		returns |= node->flow == UNWIND_FLOW_RETURN;
		if (!has_frame(node) || node->flow == UNWIND_FLOW_TRAP)
			continue;
		last = i;
		if (is_indirect_jump(node) && !jump)
			jump = node;
		/* Other calls may have pushed arguments. */
		if (node->flow == UNWIND_FLOW_CALL &&
		    (!call || node->rule.cfa_offset < call->rule.cfa_offset))
			call = node;
	}
	/* Where functions are not aligned, the cold parts of others may lie between them. */
	whole = (end == s->g->nr || is_aligned(s->g, &nodes[end])) &&
		(jump || (returns && is_aligned(s->g, &nodes[first])));

	like = jump ?: call;
	for (i = first + 1; like && i < end; i++) {
		const struct unwind_node *node = &nodes[i];

		if (is_indirect_jump(node) && has_frame(node))
			like = node;
		if ((has_rule(node) && !adds_record(node, &like->rule)) || node->jumped_to ||
		    unwind_is_fallen_into(s->g, i) || node->flow == UNWIND_FLOW_TRAP || node->cold)
			continue;
		if ((jump && (i < last || (whole && !is_aligned(s->g, node)))) ||
		    (whole && is_in_body(s, i))) {
			offer(s, i, &like->rule);
			propagate(s);
		}
	}
}

static void fill_functions(struct solver *s)
{
	unsigned int i, first = 0;

	for (i = 1; i <= s->g->nr; i++) {
		const struct unwind_node *node = &s->g->nodes[i];

		/* A jump may also lead to a part of a function that has no frame yet. */
		if (i < s->g->nr &&
		    !(unwind_starts_function(s->g, i) &&
		      (node->called || !node->jumped_to || is_aligned(s->g, node))))
			continue;
		fill_function(s, first, i);
		first = i;
	}
}

/* Is node @i an indirect jump, alone between two functions? */
static bool is_lone_tail_call(const struct unwind_graph *g, unsigned int i)
{
	const struct unwind_node *node = &g->nodes[i];

	if (!i || !is_indirect_jump(node) || !is_aligned(g, node) || node->jumped_to ||
	    !node[1].padding || !unwind_starts_function(g, i + 1))
		return false;
	/* Had the call been taken to return, the node would have a rule by now. */
	if (node[-1].flow == UNWIND_FLOW_CALL)
		return node->padding;
	return !unwind_falls_through(node - 1) && unwind_rule_is_entry(&node[-1].rule);
}

/* Step 6. It goes backwards, as the rules do. */
static void fill_assembly(struct solver *s)
{
	const struct unwind_rule entry = unwind_derived_entry();
	unsigned int i;

	for (i = s->g->nr; i-- > 1;) {
		const struct unwind_node *next = &s->g->nodes[i], *node = next - 1;

		if (has_rule(node) || !has_rule(next) || node->cold)
			continue;
		if (is_lone_tail_call(s->g, i - 1))
			offer(s, i - 1, &entry);
		else if (node->flow == UNWIND_FLOW_CALL && node->to != UNWIND_NO_NODE &&
			 !(has_frame(next) && survives_call(&next->rule)) &&
			 !next->called && !next->padding && certainly_returns(s, node))
			offer(s, i - 1, &next->rule);
		propagate(s);
	}
}

static void discredit(struct solver *s, unsigned int i)
{
	if (i >= s->g->nr || s->g->nodes[i].conflict || !has_frame(&s->g->nodes[i]))
		return;
	s->g->nodes[i].conflict = true;
	s->queue[s->nr_queued++] = i;
}

/* Either of two rules that conflict may be wrong, and so may all that came with them. */
static void spread_conflicts(struct solver *s)
{
	const struct unwind_node *nodes = s->g->nodes;
	unsigned int i, from, done;

	s->nr_queued = 0;
	for (i = 0; i < s->g->nr; i++) {
		if (nodes[i].conflict)
			s->queue[s->nr_queued++] = i;
	}
	for (done = 0; done < s->nr_queued; done++) {
		i = s->queue[done];
		if (i && unwind_falls_through(&nodes[i - 1]))
			discredit(s, i - 1);
		if (unwind_falls_through(&nodes[i]))
			discredit(s, i + 1);
		if (nodes[i].flow != UNWIND_FLOW_CALL)
			discredit(s, nodes[i].to);
		for (from = nodes[i].first_from; from != UNWIND_NO_NODE;
		     from = nodes[from].next_from)
			discredit(s, from);
	}
}

/* Each round of searches has its own budget, so that none starves the next. */
static void allow_searches(struct solver *s)
{
	s->search.left = 4 * UNWIND_SEARCH_INSNS + s->g->size / UNWIND_SEARCH_SHARE;
}

/**
 * unwind_graph_solve - find the rules of a graph
 * @g: a graph from unwind_graph_build()
 *
 * Context: Process context; it may sleep.
 * Return: false if there is no memory.
 */
bool unwind_graph_solve(struct unwind_graph *g)
{
	struct solver *s = kvzalloc(struct_size(s, queue, 2 * g->nr), UNWIND_GFP);

	if (!s)
		return false;
	s->g = g;
	s->search.text = &g->text;

	start_at_calls_and_returns(s);
	propagate(s);

	s->search.keeps_fp = unwind_graph_keeps_fp(g);
	unwind_graph_mark_cold(s->g);
	allow_searches(s);
	search_for_prologues(s);
	note_callees(s);
	allow_searches(s);
	/* The budget may not last, so begin with the jumps that are likely to settle most. */
	search_outside(s, UNWIND_FLOW_JUMP, true);
	note_jumps_outside(s);
	search_outside(s, UNWIND_FLOW_JUMP, false);
	note_jumps_outside(s);
	search_outside(s, UNWIND_FLOW_BRANCH, false);

	unwind_graph_mark_cold(s->g);
	allow_searches(s);
	s->guessing = true;
	s->nr_crossed = 0;
	propagate(s);
	fill_functions(s);
	allow_searches(s);
	fill_assembly(s);

	spread_conflicts(s);
	kvfree(s);
	return true;
}
