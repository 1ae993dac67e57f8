// SPDX-License-Identifier: GPL-2.0
/*
 * Reading code that can change at any time.
 *
 * Every block of code is hashed when it is first read. So the result is valid while the hash
 * of its spans is unchanged. That misses only a change which is made during the search, to a
 * block that it then reads again, and which is later undone.
 */
#include "state.h"

/* Put the block at @address at the start of the window. */
static bool load(struct search *s, u64 address)
{
	if (s->window_size && s->window_at == address)
		return true;
	if (s->window_size > UNWIND_BLOCK && s->window_at + UNWIND_BLOCK == address) {
		memcpy(s->window, s->window + 2, UNWIND_BLOCK);
		s->window_size = UNWIND_BLOCK;
	} else {
		s->window_size = s->d->read(s->d, address, s->window) ? UNWIND_BLOCK : 0;
	}
	s->window_at = address;
	return s->window_size;
}

/* The first span that is at most @gap blocks from @block, or else the first that is not in use. */
static unsigned int find_span(const struct unwind_derived *r, s64 block, s64 gap)
{
	unsigned int i = 0;

	while (i < UNWIND_DEMAND_SPANS && r->blocks[i] &&
	       (block < r->first[i] - gap || block >= r->first[i] + gap + r->blocks[i]))
		i++;
	return i;
}

/* Extend a span to the block of @address, and load that. Returns false if none can reach it. */
bool unwind_demand_cover(struct search *s, u64 address)
{
	u64 origin = s->d->address / UNWIND_BLOCK;
	s64 block = address / UNWIND_BLOCK - origin, next;
	struct unwind_derived *r = s->result;
	unsigned int i = find_span(r, block, 1);

	/* Filling a gap would replace the window, from which an instruction was just decoded. */
	if (i == UNWIND_DEMAND_SPANS || !r->blocks[i])
		i = find_span(r, block, UNWIND_DEMAND_GAP);
	if (i == UNWIND_DEMAND_SPANS)
		i = find_span(r, block, min_t(int, s->d->left, UNWIND_DEMAND_THOROUGH) / 8);
	if (i == UNWIND_DEMAND_SPANS || block != (s32)block)
		return false;
	if (!r->blocks[i])
		r->first[i] = block;

	while (block < r->first[i] || block >= (s64)r->first[i] + r->blocks[i]) {
		next = (s64)r->first[i] + (block < r->first[i] ? -1 : r->blocks[i]);
		if (!load(s, (origin + next) * UNWIND_BLOCK))
			return false;
		r->hash += unwind_block_hash(s->window_at, s->window[0], s->window[1]);
		r->first[i] -= next < r->first[i];
		r->blocks[i]++;
		s->d->left--;
	}
	return load(s, address & -UNWIND_BLOCK);
}

/* As unwind_demand_cover(), and put the next block in the window too if it can be read. */
bool unwind_demand_fetch(struct search *s, u64 address)
{
	if (s->d->left <= 0 || !unwind_demand_cover(s, address))
		return false;
	if (s->window_size == UNWIND_BLOCK &&
	    s->d->read(s->d, s->window_at + UNWIND_BLOCK, s->window + 2))
		s->window_size += UNWIND_BLOCK;
	return true;
}

bool unwind_demand_decode(struct search *s, u64 address, struct unwind_insn *insn)
{
	unsigned int at = address % UNWIND_BLOCK;

	if (!unwind_demand_fetch(s, address))
		return false;
	s->d->left -= UNWIND_DEMAND_INSN;
	arch_unwind_user_decode((u8 *)s->window + at, s->window_size - at, insn);
	/* What looks like a trap may be a longer instruction that is invalid or unreadable. */
	address += insn->flow == UNWIND_FLOW_TRAP ? ARCH_UNWIND_USER_MAX_INSN : insn->size;
	return unwind_demand_cover(s, address - 1);
}
