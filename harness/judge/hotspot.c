// SPDX-License-Identifier: GPL-2.0
/*
 * At a call, the JVM knows the size of each compiled frame. An interpreted frame has a frame
 * record, with the caller's sp in the word below. Its other stubs have only the record.
 *
 * The JVM has no account of a frame that is being built or removed. For the innermost frame this
 * tries each place that may hold the return address, and keeps those from which the account leads
 * to the start of the thread.
 */
#include <inttypes.h>

#include "evidence.h"
#include "hotspot.h"
#include "util.h"

#define BUCKET		1024
#define NR_BUCKETS	65536
#define LARGEST_STUB_FRAME 512
#define LATEST_REPORT_NS 1000000000

/*
 * The interpreter is entered with its caller's sp in r13, or in x13 in OpenJDK 17 for arm64.
 * On x86-64 it has that in rbx when it leaves.
 */
#define SP_AT_ENTRY	13
#define SP_AT_EXIT	3

struct code {
	uint64_t	time, start;
	int		size, frame_size;
	bool		interpreter, unwinds, routine, adapter, barrier, has_arguments;
	struct code	*older;
};

static struct code **buckets;

/* The JVM reports code some time after it may have run, so the next occupant may be right. */
static bool prefer_later;

void read_hotspot_account(const char *path)
{
	FILE *file = fopen(path, "r");
	struct code code;
	char name[256];
	uint64_t last;

	if (!file)
		err(2, "%s", path);
	buckets = zalloc(NR_BUCKETS * sizeof(*buckets));
	while (fscanf(file, "%" SCNu64 " %" SCNx64 " %d %d %255[^\n]", &code.time, &code.start,
		      &code.size, &code.frame_size, name) == 5) {
		code.interpreter = !strcmp(name, "Interpreter");
		code.routine = strstr(name, "StubRoutines");
		code.unwinds = strstr(name, "unwind_exception");
		code.adapter = strstr(name, "C2I");
		code.barrier = strstr(name, "barrier_slow");
		code.has_arguments = strstr(name, "slow_subtype_check");
		last = (code.start + code.size) / BUCKET;
		for (uint64_t n = code.start / BUCKET; n <= last; n++) {
			code.older = buckets[n % NR_BUCKETS];
			buckets[n % NR_BUCKETS] = memcpy(zalloc(sizeof(code)), &code, sizeof(code));
		}
	}
	fclose(file);
}

static const struct code *code_at(const struct snapshot *snapshot, uint64_t ip)
{
	static const struct code unreported;
	const struct code *code, *later = NULL;

	for (code = buckets[ip / BUCKET % NR_BUCKETS]; code; code = code->older) {
		if (ip - code->start >= (uint64_t)code->size)
			continue;
		if (code->time <= snapshot->time)
			break;
		later = code;
	}
	if (prefer_later && later && later->time - snapshot->time < LATEST_REPORT_NS)
		return later;
	return code ?: later ?: &unreported;
}

bool is_in_hotspot(const struct snapshot *snapshot, uint64_t ip)
{
	struct file *file = place_of(snapshot->mappings, ip).file;

	return buckets && file && !file->elf;
}

static struct registers frame_of(uint64_t ip, uint64_t sp, uint64_t fp)
{
	return (struct registers){
		{ [DWARF_IP] = strip_signature(ip), [DWARF_SP] = sp, [DWARF_FP] = fp },
		1ULL << DWARF_IP | 1ULL << DWARF_SP | 1ULL << DWARF_FP,
	};
}

bool hotspot_step(const struct snapshot *snapshot, struct registers *regs)
{
	const struct code *code = code_at(snapshot, regs->value[DWARF_IP]);
	uint64_t sp = regs->value[DWARF_SP], record = regs->value[DWARF_FP], ip, fp, end;

	if (code->frame_size > 0)
		record = sp + code->frame_size - 16;
	/* The stub that passes an exception to the caller has only aligned the stack. */
	if (code->unwinds && CALL_PUSHES && read_word(snapshot, sp + 8, &ip)) {
		*regs = frame_of(ip, sp + 16, record);
		return true;
	}
	end = record + 16;
	if (!read_word(snapshot, record, &fp) || !read_word(snapshot, record + 8, &ip) ||
	    (code->interpreter && !read_word(snapshot, record - 8, &end)))
		return false;
	*regs = frame_of(ip, end, fp);
	return end > sp;
}

static bool is_better(const struct truth *truth, const struct truth *best, const struct sample *s)
{
	return best->ending != COMPLETE || verdict_of(s->got, frames_of(truth), s->limit) <
					   verdict_of(s->got, frames_of(best), s->limit);
}

/* Go on from @caller. The result replaces @best if it is complete, and fits the sample better. */
static bool try(struct truth *best, const struct sample *s, struct registers caller)
{
	static struct truth truth;

	if (!can_be_returned_to(s->copy.mappings, caller.value[DWARF_IP]))
		return false;
	truth.nr = 1;
	truth.ips[0] = s->copy.regs.value[DWARF_IP];
	truth.fps[0] = s->copy.regs.value[DWARF_FP];
	continue_by_tables(&truth, &s->copy, caller, true);
	if (truth.ending != COMPLETE)
		return false;
	if (is_better(&truth, best, s))
		*best = truth;
	return true;
}

/* Java code, its adapters and its GC barriers are called only by Java code and the call stub. */
static bool may_call(const struct sample *s, uint64_t ip, const struct code *callee)
{
	const struct code *caller = code_at(&s->copy, ip);

	/* A saved register may point to the header of a piece of code, which is not reported. */
	if (is_in_hotspot(&s->copy, ip) && !caller->size)
		return false;
	if (callee->interpreter)
		return caller->frame_size > 0 || caller->interpreter || caller->routine;
	return (callee->frame_size <= 0 && !callee->adapter && !callee->barrier) ||
	       (is_in_hotspot(&s->copy, ip) && !caller->adapter);
}

static bool points_into_stack(const struct snapshot *snapshot, int reg)
{
	return snapshot->regs.value[reg] - snapshot->regs.value[DWARF_SP] < snapshot->size;
}

/* The caller's sp is @sp, or an adapter has moved the arguments and kept that in a register. */
static bool try_return(struct truth *best, const struct sample *s, uint64_t ip, uint64_t sp,
		       uint64_t fp)
{
	const struct code *callee = code_at(&s->copy, s->copy.regs.value[DWARF_IP]);
	/* The account omits the two arguments that compiled code pushes for some stubs. */
	int likely = callee->has_arguments ? 16 : 0;
	uint64_t entry_sp = s->copy.regs.value[SP_AT_ENTRY];
	bool found;

	ip = strip_signature(ip);
	if (!can_be_returned_to(s->copy.mappings, ip) || !may_call(s, ip, callee))
		return false;
	/* From any lower sp, stale return addresses may lead to the start of the thread too. */
	if (callee->interpreter && points_into_stack(&s->copy, SP_AT_ENTRY) && entry_sp >= sp &&
	    try(best, s, frame_of(ip, entry_sp, fp)))
		return true;
	found = try(best, s, frame_of(ip, sp + likely, fp)) ||
		try(best, s, frame_of(ip, sp + 16 - likely, fp));

	for (int reg = 0; reg < DWARF_IP && !found; reg++) {
		uint64_t value = s->copy.regs.value[reg];

		found = reg != DWARF_FP && value > sp && value - sp < s->copy.size &&
			try(best, s, frame_of(ip, value, fp));
	}
	return found;
}

static void from_generated_code(struct truth *best, const struct sample *s)
{
	struct registers regs = s->copy.regs;
	const struct code *code = code_at(&s->copy, regs.value[DWARF_IP]);
	uint64_t sp = regs.value[DWARF_SP], fp = regs.value[DWARF_FP], ip, saved;
	uint64_t end = sp + (code->frame_size > 0 ? code->frame_size + 32 : LARGEST_STUB_FRAME);
	bool found = false;

	best->nr = 1;
	best->ips[0] = regs.value[DWARF_IP];
	best->sp = sp;
	best->ending = NO_RULE;
	for (int reg = 0; reg < DWARF_IP; reg++) {
		if (regs.value[reg] != best->ips[0] &&
		    (CALL_PUSHES ? code->frame_size <= 0 : reg == DWARF_RA))
			try_return(best, s, regs.value[reg], sp, fp);
	}
	/* With a link register, this stub saves four other registers. */
	if (code->has_arguments && !CALL_PUSHES)
		try_return(best, s, regs.value[DWARF_RA], sp + 32, fp);
	if (code->frame_size <= 0 && fp - sp < end - sp)
		end = fp;
	/* With a link register, the interpreter never pushes it alone, and has unused slots. */
	if (code->interpreter && !CALL_PUSHES)
		end = sp;
	for (uint64_t slot = sp; slot < end && read_word(&s->copy, slot, &ip); slot += 8) {
		found = try_return(best, s, ip, slot + 8, fp);
		if (read_word(&s->copy, slot - 8, &saved))
			found |= try_return(best, s, ip, slot + 8, saved);
		/* Without a size, whatever is above the first return address is a caller's. */
		if (found && code->frame_size <= 0)
			break;
	}
	/*
	 * The interpreter pushes its own return address well before it leaves for the callee.
	 * Once it has a frame, the unused slots of its operands may hold stale ones.
	 */
	if (found && code->interpreter)
		found = !code_at(&s->copy, ip)->interpreter &&
			(points_into_stack(&s->copy, SP_AT_ENTRY) ||
			 points_into_stack(&s->copy, SP_AT_EXIT));
	/* Most routines have a record. One has a stale return address below it. */
	if ((!found || code->frame_size > 0 || code->routine) && hotspot_step(&s->copy, &regs))
		try(best, s, regs);
	/* The record may be all that there is of the frame. */
	if (best->ending != COMPLETE && read_word(&s->copy, fp, &saved) &&
	    read_word(&s->copy, fp + 8, &ip))
		try_return(best, s, ip, fp + 16, saved);
}

static void unwind_by_account(struct truth *truth, const struct sample *s, bool later)
{
	prefer_later = later;
	if (is_in_hotspot(&s->copy, s->copy.regs.value[DWARF_IP]))
		from_generated_code(truth, s);
	else
		unwind_by_tables(truth, &s->copy, s->copy.regs, false);
}

void unwind_hotspot(struct truth *truth, const struct sample *s)
{
	static struct truth other;

	unwind_by_account(truth, s, false);
	if (truth->ending == COMPLETE && verdict_of(s->got, frames_of(truth), s->limit) == EXACT)
		return;
	/* The frame size of code that has been freed can lead to the start of the thread too. */
	unwind_by_account(&other, s, true);
	if (truth->ending != COMPLETE || (other.ending == COMPLETE && is_better(&other, truth, s)))
		*truth = other;
}
