/* SPDX-License-Identifier: GPL-2.0 */
/* The expected stack: return addresses that the program records itself. */
#ifndef STACK_H
#define STACK_H

#include <stdbool.h>
#include <stdint.h>

#include "arch.h"

#define MAX_FRAMES	1400

/* Not inlined, not cloned, and nothing is assumed about it. */
#ifdef __clang__
#define opaque		__attribute__((__noinline__))
#else
#define opaque		__attribute__((__noipa__))
#endif

/* Innermost first. */
struct stack {
	unsigned int	nr;
	uint64_t	ips[MAX_FRAMES];
};

static inline bool is_in(uint64_t ip, const void *start, const void *end)
{
	return ip >= (uintptr_t)start && ip < (uintptr_t)end;
}

/* The calling thread's callers that have a FRAME(), outermost first. */
struct callers {
	unsigned int	nr;
	uintptr_t	ips[MAX_FRAMES];
};

extern __thread struct callers callers;

/* What the last NOTE() saw. Children share it. */
extern struct stack *noted;

void leave_frame(unsigned int *depth);
unsigned int enter_frame(void *return_address);
void note_callers(struct stack *to);

/* Begins a function whose return address is to be noted. It also rules out tail calls. */
#define FRAME()								\
	unsigned int frame_depth __attribute__((__cleanup__(leave_frame))) =	\
		enter_frame(__builtin_return_address(0))

#define NOTE()		note_callers(noted)

typedef long (*step_t)(void *arg);

/* Call @leaf through @depth frames, which differ. The second takes a page or more for each. */
long descend(unsigned int depth, step_t leaf, void *arg);
long descend_fat(unsigned int depth, step_t leaf, void *arg);

/* Call @leaf on the stack that ends at @top, as a coroutine would. */
long call_on_stack(void *top, step_t leaf, void *arg);

/* The same through descend_fat(). The argument is a struct fat_stack. */
struct fat_stack {
	void		*top;
	unsigned int	depth;
	step_t		leaf;
	void		*arg;
};

long on_fat_stack(void *fat_stack);

/* getppid() with a frame pointer of the caller's choice, and no table to say otherwise. */
long getppid_with_fp(void *fp);

/* Note the callers, and make this system call. */
struct call {
	long nr, a, b, c;
};

long noted_syscall(void *call);

/* The same from @depth frames down. */
#define SYSCALL_AT(depth, ...)	descend(depth, noted_syscall, &(struct call){ __VA_ARGS__ })

/* Note the callers, and send this signal to the process. */
long signal_self(void *signal);

/* Does @got have all of @want, in order and without a gap, from its frame @from on? */
bool has_frames(const struct stack *got, unsigned int from, const struct stack *want);

/* The same, and say what differs if not. */
bool check_frames(const struct stack *got, unsigned int from, const struct stack *want);

/* An instruction pointer, and then every noted caller. */
#define whole(got)	check_frames(got, 1, noted)

#endif /* STACK_H */
