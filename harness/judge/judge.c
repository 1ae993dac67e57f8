// SPDX-License-Identifier: GPL-2.0
#include "evidence.h"
#include "hotspot.h"
#include "judge.h"

static enum role role_of_frame(const struct sample *s, unsigned int frame)
{
	struct mapping *mappings = s->copy.mappings;
	const uint64_t *ips = s->got.ips;

	return role_of(mappings, ips[frame],
		       frame && role_of(mappings, ips[frame - 1], frame > 1) != INTERRUPTS);
}

static bool ends_at_entry(const struct sample *s)
{
	enum role role = s->got.nr ? role_of_frame(s, s->got.nr - 1) : ORDINARY;

	return role == OUTERMOST || role == MAY_BE_LAST;
}

/* Compare the frames from @first on with @truth, as far as that goes. */
static struct judgement compare_with(const struct sample *s, unsigned int first,
				     const struct truth *truth)
{
	struct frames got = { s->got.ips + first, s->got.nr - first };
	struct judgement j = {};
	unsigned int same = 0;

	if (truth->ending != COMPLETE && got.nr > truth->nr)
		got.nr = truth->nr;
	j.verdict = verdict_of(got, frames_of(truth), s->limit - first);
	while (same < got.nr && same < truth->nr && got.ips[same] == truth->ips[same])
		same++;
	j.frame = first + same;
	j.expected = same < truth->nr ? truth->ips[same] : 0;
	j.by_tables = j.verdict == FALSE_FRAME;
	/* After a skipped caller, right frames can lie beyond the end of an incomplete truth. */
	if (truth->ending != COMPLETE && same < got.nr)
		got.nr = same + 1;
	j.invented = first_frame_outside(got, frames_of(truth)) < got.nr;
	/* Go's own traceback ends at mstart(), whose callers are optional. */
	if (j.verdict == SHORT && same > 1 && ends_at_entry(s))
		j.verdict = EXACT;
	return j;
}

/*
 * Take up the truth again beyond code without tables, from a word above @sp that holds the address
 * of @frame. That word may be a stale copy, so the best verdict of all such words counts.
 */
static bool resume(const struct sample *s, unsigned int frame, uint64_t sp, struct judgement *best)
{
	struct registers regs = { .known = 1ULL << DWARF_SP | 1ULL << DWARF_IP };
	static struct truth truth;
	bool found = false;
	uint64_t word;

	for (; CALL_PUSHES && read_word(&s->copy, sp, &word); sp += sizeof(word)) {
		struct judgement j;

		if (word != s->got.ips[frame])
			continue;
		regs.value[DWARF_IP] = word;
		regs.value[DWARF_SP] = sp + sizeof(word);
		unwind_by_tables(&truth, &s->copy, regs, true);
		j = compare_with(s, frame, &truth);
		/* This may be the right word, from which the truth cannot be finished. */
		if (truth.ending != COMPLETE && j.verdict != FALSE_FRAME)
			return false;
		if (truth.ending == COMPLETE && (!found || j.verdict < best->verdict)) {
			*best = j;
			found = true;
		}
	}
	return found;
}

static bool is_possible(const struct sample *s, unsigned int frame)
{
	enum role callee = frame ? role_of_frame(s, frame - 1) : INTERRUPTS;

	if (callee == INTERRUPTS)
		return place_of(s->copy.mappings, s->got.ips[frame]).file;
	return callee != OUTERMOST && can_be_returned_to(s->copy.mappings, s->got.ips[frame]);
}

/* Judge the frames from @frame on, which have no truth. @sp is 0 if they are not in the copy. */
static struct judgement weigh_evidence(const struct sample *s, unsigned int frame, uint64_t sp)
{
	struct judgement j = {};

	for (; frame < s->got.nr; frame++) {
		if (!is_possible(s, frame))
			return (struct judgement){ FALSE_FRAME, .frame = frame, .invented = true };
		/* The frames may go on in another stack, and the copy may have stale ones. */
		if (sp && role_of_frame(s, frame - 1) != ORDINARY)
			sp = 0;
		/* An interpreted frame does not end at its return address. */
		if (sp && !is_in_hotspot(&s->copy, s->got.ips[frame - 1]) &&
		    resume(s, frame, sp, &j))
			break;
	}
	if (frame == s->got.nr) {
		j.verdict = frame == s->limit || ends_at_entry(s) ? EXACT : SHORT;
		j.frame = frame;
	}
	j.unproven = true;
	return j;
}

static bool has_frame_outside_code(const struct sample *s, unsigned int frame)
{
	for (; frame < s->got.nr; frame++) {
		if (!place_of(s->copy.mappings, s->got.ips[frame]).file)
			return true;
	}
	return false;
}

static bool contains(const struct truth *stack, uint64_t ip)
{
	for (unsigned int i = 0; i < stack->nr; i++) {
		if (stack->ips[i] == ip)
			return true;
	}
	return false;
}

/* Does some true frame have the frame pointer with which the stock walk leaves the copy? */
static bool leaves_copy_alike(const struct truth *stock, const struct truth *truth, uint64_t ip)
{
	for (unsigned int i = 0; stock->ending == NOT_COPIED && i < truth->nr; i++) {
		if (truth->ips[i] == ip && truth->fps[i] == stock->fps[stock->nr - 1])
			return true;
	}
	return stock->ending == NOT_COPIED && stock->ips[stock->nr - 1] == ip;
}

static void compare_with_stock(const struct sample *s, const struct truth *truth,
			       struct judgement *j)
{
	unsigned int frame = first_frame_outside(s->got, frames_of(truth));
	static struct truth stock;

	unwind_by_frame_pointers(&stock, &s->copy);
	if (truth->ending != COMPLETE && frame < j->frame)
		frame = j->frame;
	while (frame < s->got.nr && contains(&stock, s->got.ips[frame]))
		frame++;
	if (frame == s->got.nr)
		return;
	j->stock_unseen = frame && leaves_copy_alike(&stock, truth, s->got.ips[frame - 1]);
	j->beyond_stock = !j->stock_unseen;
}

struct judgement judge_by_copy(const struct sample *s, const struct truth *truth)
{
	struct judgement j = compare_with(s, 0, truth);
	bool proven = truth->ending == COMPLETE || s->got.nr < truth->nr ||
		      (s->got.nr == truth->nr && s->got.nr == s->limit);

	if (j.verdict != FALSE_FRAME && !proven)
		j = weigh_evidence(s, truth->nr, truth->ending == NO_RULE ? truth->sp : 0);
	if (j.verdict == FALSE_FRAME) {
		j.outside_code = has_frame_outside_code(s, j.frame);
		compare_with_stock(s, truth, &j);
	}
	return j;
}

struct judgement judge_by_evidence(const struct sample *s)
{
	struct judgement j = weigh_evidence(s, 0, 0);

	j.outside_code = has_frame_outside_code(s, j.frame);
	return j;
}
