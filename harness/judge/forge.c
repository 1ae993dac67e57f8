// SPDX-License-Identifier: GPL-2.0
/*
 * forge FILE FAULT [OPTION...]: write a recording with one sample, to test the judge.
 *
 * The sample has this program's registers and stack. Its call chain is the one that libgcc finds,
 * with a fault put in. It is also printed, as a line for "judge -l". The options are:
 *
 *   deferred	The chain is in a deferred record.
 *   exited	The thread has exited before the sample.
 *   no-copy	The sample has no stack copy.
 *   signal	The stack goes through a signal frame.
 *   no-table	It goes through a function without an unwind entry.
 */
#include <execinfo.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "arch.h"
#include "util.h"
#include "writer.h"

#define opaque		__attribute__((__noipa__))
#define NO_TAIL_CALL()	({ asm volatile(""); })
#define LIMIT		64
#define COOKIE		42

extern void *__libc_stack_end;

static char **arguments;
static uint64_t id = 1, elsewhere;
static uint64_t chain[LIMIT + 1], words[8000];
static unsigned int nr_frames, nr_words, limit = LIMIT;
static void *outer_frames[LIMIT];
static int nr_outer_frames;

/* Call a function through one that has a frame record, but no unwind entry. */
void call_without_table(void (*function)(void));
#ifdef __aarch64__
asm(".text; call_without_table: stp x29, x30, [sp, -16]!; mov x29, sp; blr x0;"
	"ldp x29, x30, [sp], 16; ret");
#else
asm(".text; call_without_table: push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret");
#endif

static bool has(const char *word)
{
	for (char **argument = arguments; *argument; argument++) {
		if (!strcmp(*argument, word))
			return true;
	}
	return false;
}

static void put(uint64_t word)
{
	words[nr_words++] = word;
}

static void put_bytes(const void *bytes, size_t size)
{
	if (nr_words + size / 8 + 8 > ARRAY_SIZE(words))
		errx(1, "a record is too large");
	memcpy(words + nr_words, bytes, size);
	nr_words += (size + 7) / 8;
}

/* The thread is number 1 of process 1, and all records have the same time. */
static void put_thread_and_time(void)
{
	put(1ULL << 32 | 1);
	put(1);
}

static void finish_record(uint32_t type)
{
	struct perf_event_header *header = (void *)words;

	if (type != PERF_RECORD_SAMPLE) {
		put_thread_and_time();
		put(id);
	}
	*header = (struct perf_event_header){ type, PERF_RECORD_MISC_USER, 8 * nr_words };
	write_record(header);
	nr_words = 1;
}

static void write_mappings(void)
{
	char line[4352], path[4096], permissions[5];
	FILE *maps = fopen("/proc/self/maps", "r");
	uint64_t start, end, offset;

	while (maps && fgets(line, sizeof(line), maps)) {
		if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %*s %4095[^\n]",
			   &start, &end, permissions, &offset, path) != 5 || permissions[2] != 'x')
			continue;
		put(1ULL << 32 | 1);
		put_bytes((uint64_t[]){ start, end - start, offset, 0, 0, 0, PROT_EXEC }, 7 * 8);
		put_bytes(path, strlen(path) + 1);
		finish_record(PERF_RECORD_MMAP2);
	}
}

static void remove_frame(unsigned int frame)
{
	memmove(chain + frame, chain + frame + 1, (--nr_frames - frame) * sizeof(*chain));
}

static void put_in_fault(const char *fault)
{
	if (!strcmp(fault, "invented"))
		chain[2] = elsewhere;
	else if (!strcmp(fault, "after-no-call"))
		chain[nr_frames - 4] = (uintptr_t)remove_frame + 8;
	else if (!strcmp(fault, "outside-code"))
		chain[2] = (uintptr_t)&id;
	else if (!strcmp(fault, "skipped"))
		remove_frame(1);
	else if (!strcmp(fault, "skipped-outer"))
		remove_frame(nr_frames - 3);
	else if (!strcmp(fault, "stale"))
		chain[nr_frames++] = elsewhere;
	else if (!strcmp(fault, "short"))
		nr_frames--;
	else if (!strcmp(fault, "empty"))
		nr_frames = 0;
	else if (!strcmp(fault, "limit"))
		limit = nr_frames -= 2;
	else if (strcmp(fault, "none") && strcmp(fault, "unanswered"))
		errx(2, "there is no fault '%s'", fault);
}

/* In perf's order. Returns the stack pointer. */
static uint64_t put_registers(const mcontext_t *context)
{
	put(PERF_SAMPLE_REGS_ABI_64);
#ifdef __aarch64__
	put_bytes(context->regs, sizeof(context->regs));
	put(context->sp);
	put(chain[0]);
	return context->sp;
#else
	for (unsigned int i = 0; i < 17; i++) {
		put(i == 1 ? context->gregs[REG_RBX] : i == 6 ? context->gregs[REG_RBP] :
		    i == 7 ? context->gregs[REG_RSP] : i == 8 ? chain[0] : 0);
	}
	return context->gregs[REG_RSP];
#endif
}

static void write_sample(const mcontext_t *context)
{
	uint64_t sp, size;

	if (has("exited")) {
		put_bytes((uint32_t[]){ 1, 0, 1, 0, 1, 0 }, 3 * 8);
		finish_record(PERF_RECORD_EXIT);
	}
	put(id);
	put_thread_and_time();
	if (has("deferred")) {
		put_bytes((uint64_t[]){ 2, CONTEXT_DEFERRED, COOKIE }, 3 * 8);
	} else {
		put(nr_frames + 1);
		put(PERF_CONTEXT_USER);
		put_bytes(chain, 8 * nr_frames);
	}
	sp = put_registers(context);
	size = (uintptr_t)__libc_stack_end - sp;
	if (!has("no-copy")) {
		put(size);
		put_bytes((void *)sp, size);
		put(size);
	}
	finish_record(PERF_RECORD_SAMPLE);

	if (has("deferred")) {
		put(COOKIE + has("unanswered"));
		put(nr_frames);
		put_bytes(chain, 8 * nr_frames);
		finish_record(RECORD_DEFERRED);
	}
}

static opaque void take_sample(void)
{
	void *frames[LIMIT];
	ucontext_t context;
	int nr;

	getcontext(&context);
	nr = backtrace(frames, LIMIT);
	for (int i = 0; i < nr; i++)
		chain[nr_frames++] = (uintptr_t)frames[i];
	/* libgcc stops at the function without an entry, so its callers were noted before. */
	for (int i = 0; i < nr_outer_frames; i++)
		chain[nr_frames++] = (uintptr_t)outer_frames[i];
	put_in_fault(arguments[0]);
	write_sample(&context.uc_mcontext);
	NO_TAIL_CALL();
}

static opaque void inner(void)
{
	take_sample();
	NO_TAIL_CALL();
}

static void handler(int signal)
{
	inner();
	NO_TAIL_CALL();
}

static opaque void note_outer_frames(void (*unused)(void))
{
	nr_outer_frames = backtrace(outer_frames, LIMIT) - 1;
	memmove(outer_frames, outer_frames + 1, nr_outer_frames * sizeof(*outer_frames));
}

/* Both calls that matter come from here, so they have the same callers. */
static opaque void call(void (*function)(void (*)(void)))
{
	function(inner);
	NO_TAIL_CALL();
}

static opaque unsigned int opaque_number(unsigned int number)
{
	elsewhere = (uintptr_t)__builtin_return_address(0);
	return number;
}

static opaque void outer(void)
{
	unsigned int nr_calls = opaque_number(has("no-table") ? 2 : 0);

	for (unsigned int i = 0; i < nr_calls; i++)
		call(opaque_number(i) ? call_without_table : note_outer_frames);
	if (has("signal"))
		raise(SIGUSR1);
	else if (!nr_calls)
		inner();
	NO_TAIL_CALL();
}

int main(int argc, char **argv)
{
	struct written_event event = { .ids = &id, .nr_ids = 1 };

	if (argc < 3)
		errx(2, "usage: forge FILE FAULT [OPTION...]");
	arguments = argv + 2;
	signal(SIGUSR1, handler);
	nr_words = 1;
	start_writing(argv[1]);
	write_mappings();
	outer();

	event.attr = sampling_attr(has("deferred"), limit);
	if (has("no-copy"))
		event.attr.sample_type &= ~PERF_SAMPLE_STACK_USER;
	finish_writing(&event, 1);
	printf("1");
	for (unsigned int i = 0; i < nr_frames; i++)
		printf(" %" PRIx64, chain[i]);
	printf("\n");
	return 0;
}
