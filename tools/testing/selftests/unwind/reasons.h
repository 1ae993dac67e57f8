/* SPDX-License-Identifier: GPL-2.0 */
/* Making one walk, and reading what the tracepoint user_unwind_reason says about it. */
#ifndef REASONS_H
#define REASONS_H

#include <limits.h>

#include "immediate.h"
#include "verdict.h"

#define REASONS		TRACEFS "/instances/unwind_reasons"

/**
 * struct walk - a walk at a getppid()
 * @stack: its frames
 * @reason: its reason, or "none" if the tracepoint did not fire
 * @depth: the depth that the tracepoint gave
 * @frame: the index of the frame that it blamed
 * @address: the address of that frame
 * @offset: its offset in @file
 * @file: the path
 */
struct walk {
	struct stack		*stack;
	char			reason[32];
	unsigned int		depth;
	unsigned int		frame;
	unsigned long long	address;
	unsigned long long	offset;
	char			file[PATH_MAX];
};

/*
 * Call @leaf, which calls getppid() once, from ten frames down. The start of the tracer
 * does not compile the plugin @cold, if there is one.
 */
static opaque struct walk walk_cold(struct recording *r, bool immediate, step_t leaf, void *arg,
				    void *cold)
{
	const char *format = "reason=%31s depth=%u frame=%u address=%llx offset=%llx file=%[^\n]";
	struct walk walk = { .reason = "none" };
	char *trace, *line;

	mkdir(REASONS, 0700);
	if (write_file(REASONS "/trace", "\n") ||
	    write_file(REASONS "/events/unwind/user_unwind_reason/enable", "1"))
		fail("cannot enable the tracepoint");
	perf_tracer.close(r);
	*r = (struct recording) { &perf_tracer };
	if (cold)
		set_executable(cold, false);
	RECORD(r, { ON_ENTER(SYS_getppid) }, ONE_TASK, .immediate = immediate);
	if (cold)
		set_executable(cold, true);
	descend(10, leaf, arg);
	STOP(r);
	if (r->nr_samples != 1)
		fail("there are %u samples", r->nr_samples);
	walk.stack = r->samples[0].stack;

	trace = read_file(REASONS "/trace", NULL);
	line = strstr(trace, "reason=");
	if (line && (strstr(line + 1, "reason=") ||
		     sscanf(line, format, walk.reason, &walk.depth, &walk.frame, &walk.address,
			    &walk.offset, walk.file) < 5))
		fail("not one report: %s", line);
	free(trace);
	return walk;
}

static __always_inline struct walk walk_at(struct recording *r, bool immediate, step_t leaf,
					   void *arg)
{
	return walk_cold(r, immediate, leaf, arg, NULL);
}

#define WALK(leaf, arg)	walk_at(&self->r, variant->immediate, leaf, arg)

/* Have the file compiled that an immediate walk of this stack would miss in. */
#define WARM_UP(leaf, arg)	((void)WALK(leaf, arg))

/* Does @walk blame a frame in the first 128 bytes of @function, with its file and offset? */
static inline bool blames(const struct walk *walk, const void *function)
{
	char path[PATH_MAX] = "";
	uint64_t offset = file_offset_of(walk->address, path);

	if (walk->address - (uintptr_t)function < 128 && walk->depth == walk->stack->nr &&
	    walk->stack->ips[walk->frame] == walk->address &&
	    walk->offset == (*path == '/' ? offset : 0) &&
	    !strcmp(walk->file, *path == '/' ? path : ""))
		return true;
	printf("# %s at frame %u of %u, %llx, %s+%llx, and not %p\n", walk->reason, walk->frame,
	       walk->depth, walk->address, walk->file, walk->offset, function);
	return false;
}

/* The noted callers from below_plugin()'s system call up to the function that has called it. */
#define UP_TO_PLUGIN	5

/* Judge the frames after the instruction pointer, as far as the noted callers @want go. */
static inline enum verdict verdict_on(const struct stack *got, const struct stack *want,
				      unsigned int limit)
{
	struct frames found = { got->ips + 1, got->nr > want->nr ? want->nr : got->nr - 1 };
	enum verdict verdict;

	if (!got->nr)
		fail("a sample has no user frames");
	verdict = verdict_of(found, (struct frames){ want->ips, want->nr }, limit - 1);
	if (verdict == FALSE_FRAME)
		check_frames(got, 1, want);
	return verdict;
}

/* Is @got an instruction pointer, the innermost @nr noted callers, and nothing else? */
static inline bool ends_after(const struct stack *got, unsigned int nr)
{
	if (got->nr == nr + 1)
		return verdict_on(got, noted, MAX_FRAMES) != FALSE_FRAME;
	printf("# there are %u frames, not %u\n", got->nr, nr + 1);
	check_frames(got, 1, noted);
	return false;
}

/* Has @walk no false frame, and is it either whole or reported as short? */
static inline bool is_whole_or_reported(const struct walk *walk)
{
	enum verdict verdict = verdict_on(walk->stack, noted, MAX_FRAMES);

	if (verdict == SHORT && strstr(" none heuristic ", text(" %s ", walk->reason))) {
		printf("# a short stack has the reason %s\n", walk->reason);
		return false;
	}
	return verdict != FALSE_FRAME;
}

/* Copy @size bytes of code to anonymous memory, with no other mapping next to it. */
static inline void *as_jit_code(const void *code, size_t size)
{
	char *pages = mmap(NULL, 3 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (mprotect(pages + PAGE, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC))
		fail("cannot map code");
	return copy_code(pages + PAGE, code, size);
}

/* These begin a through_t in assembly. Then x9 or %rax is the function to call. */
#define THROUGH(name)	".text; .p2align 4;" LABEL(name)
#ifdef __aarch64__
#define NOTE_RETURN	"str x30, [x2]; mov x9, x0; mov x0, x1;"
#define NOTE_INNER_RETURN "str x30, [x2, 8];"
#else
#define NOTE_RETURN	"mov (%rsp), %rax; mov %rax, (%rdx); mov %rdi, %rax; mov %rsi, %rdi;"
#define NOTE_INNER_RETURN "mov (%rsp), %rcx; mov %rcx, 8(%rdx);"
#endif

/* As call_plugin(), where @through calls a second function that begins with NOTE_INNER_RETURN. */
static opaque __attribute__((__unused__)) long call_nested(void *through)
{
	FRAME();
	unsigned int slot = enter_frame(NULL);

	enter_frame(NULL);
	return ((through_t)through)(below_plugin, NULL, (void **)&callers.ips[slot]);
}

#endif /* REASONS_H */
