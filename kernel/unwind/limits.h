/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every bound on the time and the memory that unwinding takes, with its reason.
 * Only the depth of a walk, UNWIND_USER_MAX_ENTRIES, is elsewhere: it is part
 * of the API in <linux/unwind_user_types.h>.
 */
#ifndef _UNWIND_LIMITS_H
#define _UNWIND_LIMITS_H

/* Deferred requests */

/* A task's state is one word: 8 bits of flags, then two bits for each tracer. */
#define UNWIND_MAX_WORKS		((BITS_PER_LONG - 8) / 2)

/*
 * The number of entries that a task's buffer starts with, and shrinks back to
 * after a deep stack. It covers perf's default depth of 127.
 */
#define UNWIND_MIN_CAPACITY		128U

/* The walker */

/* The sanitizers slow compiling down, so they get more time for the same files. */
#define UNWIND_SLOWDOWN		(IS_ENABLED(CONFIG_KCSAN) ? 8 : IS_ENABLED(CONFIG_KASAN) ? 3 : 1)

/*
 * The time after which a walk and its callbacks start no further wait. It is long
 * enough for a disk and short enough that the task does not seem hung.
 */
#define UNWIND_WALK_TIMEOUT		(HZ * UNWIND_SLOWDOWN)

/* How long a task does not wait at all once it has hit that timeout. */
#define UNWIND_WALK_BACKOFF		(10 * HZ)

/* How much longer than it may wait a walk may parse tables that are in the page cache. */
#define UNWIND_PARSE_GRACE		(HZ / 10 * UNWIND_SLOWDOWN)

/*
 * The code mappings that a thread caches at first, and at most. Few stacks pass through
 * more files than the first number.
 */
#define UNWIND_MIN_CACHED_CODE		8U
#define UNWIND_MAX_CACHED_CODE		128U

/* The walks after which a cache with more than the least mappings forgets them all. */
#define UNWIND_CACHE_LIFETIME		256

/* The rules that a thread caches by address. The outer frames of most samples are the same. */
#define UNWIND_CACHED_RULES		128

/*
 * How far below the CFA a simple rule may save a register. The fast path checks
 * only the CFA against the stack mapping, and leaves this margin at its start.
 */
#define UNWIND_SIMPLE_REACH		512

/* How far above sp a frame pointer is taken to be on the same stack. */
#define UNWIND_FRAME_REACH		(64 * 1024)

/* What the entry point of a program pushes before its call. glibc's for i386 has the most. */
#define UNWIND_ENTRY_FRAME_SIZE		32

/* How far before an address the instruction that sets up the frame pointer is searched for. */
#define UNWIND_PROLOGUE_REACH		1024UL

/* The frames past its depth limit that a walk follows, to check a guess within the limit. */
#define UNWIND_LOOKAHEAD		32

/* The rows that are searched to tell whether two addresses are in the same function. */
#define UNWIND_MAX_FUNCTION_ROWS	256

/* The depth from which walks are timed, for perf's throttling. Shallower ones are too short. */
#define UNWIND_TIMED_DEPTH		64

/* The walks of a blocked task, before one that keeps waking up counts as running. */
#define UNWIND_BLOCKED_TRIES		3

/* Compiled tables */

/* The end of a path that a table keeps for reports, with its NUL. */
#define UNWIND_MAX_PATH			256

/*
 * The code that is compiled at once. A larger chunk spreads the cost of its rules
 * and its index over more rows, but compiles more code that is never sampled.
 */
#define UNWIND_CHUNK_SIZE		(32 * 1024UL)

/* The distinct rules of one chunk. Compiled code has up to about 200. */
#define UNWIND_MAX_CHUNK_RULES		512

/* The mean number of rows that a lookup searches. Denser chunks get a finer index. */
#define UNWIND_ROWS_PER_BLOCK		4

/* The room that must be free under the cap before a chunk is compiled. */
#define UNWIND_CHUNK_ESTIMATE		(8 * 1024)

/* The default of kernel.unwind_user_tables_kb. It holds the tables of about 400 MB of code. */
#define UNWIND_TABLES_DEFAULT_KB	(64 * 1024)

/* The entries that one insertion looks at, under a spinlock. Half get a second chance. */
#define UNWIND_EVICT_SCAN		256

/* The end of a file's last loadable segment. The default code model ends at 2 GiB. */
#define UNWIND_MAX_LOAD_SIZE		(4ULL << 30)

/* How long a chunk must have been unused before one that is compiled ahead displaces it. */
#define UNWIND_IDLE_TIME		(10 * HZ)

/* The tasks that compile at once: of one user, and of all but root. Each takes up to 1 MiB. */
#define UNWIND_MAX_COMPILERS_PER_USER	4
#define UNWIND_MAX_COMPILERS		64

/* Compiling for the immediate walk */

/*
 * The chunks of one mapping that are compiled ahead, with unwind entries and without. Either
 * takes about as long as mapping and relocating such a file. Misses compile the rest.
 */
#define UNWIND_AHEAD_CHUNKS		1024
#define UNWIND_AHEAD_DERIVED_CHUNKS	64

/* The CPU time of a task that maps local files, and how often it may reach its deadline before. */
#define UNWIND_AHEAD_CPU_TIME		(HZ * UNWIND_SLOWDOWN)
#define UNWIND_AHEAD_ROUNDS		8

/* How long a tracer that starts may compile, and for how long it need not do that again. */
#define UNWIND_AHEAD_TIMEOUT		(2 * HZ * UNWIND_SLOWDOWN)
#define UNWIND_AHEAD_REPEAT		HZ

/* The longest wait for the ctime of a file that has just been written to become reliable. */
#define UNWIND_SETTLE_TICKS		3

/* The files whose headers are being read are in 2^n hash buckets. */
#define UNWIND_WATCH_BITS		8

/* How long a thread ignores its misses after one that it could not mend. */
#define UNWIND_MISS_INTERVAL		(HZ / 100UL)

/* The time of which a thread may spend half on its misses without a pause. */
#define UNWIND_MISS_BURST		(2UL * UNWIND_WALK_TIMEOUT)

/* The frames whose chunks a miss has compiled. */
#define UNWIND_MISS_DEPTH		512U

/* File reads */

/*
 * The reads that one user, or root in one cgroup, may have in flight. Each takes a worker, which
 * is stuck for as long as the file system does not respond.
 */
#define UNWIND_MAX_READS_PER_USER	32

/* The time after which a file system counts as unresponsive. The walk that waits then backs off. */
#define UNWIND_READ_TIMEOUT		UNWIND_WALK_TIMEOUT

/* How much is read at once when a whole file is compiled. */
#define UNWIND_READAHEAD_SIZE		(128 * 1024)

/*
 * How long a file is not read again after an I/O error, and how many such files
 * are remembered. Otherwise every frame would retry a failing disk.
 */
#define UNWIND_READ_BACKOFF		(10 * HZ)
#define UNWIND_READ_BACKOFF_BITS	4

/* The pages of a file that a parser keeps. It alternates between about four places. */
#define UNWIND_READER_PAGES		8

/* The parsers. Code whose table exceeds one of these falls back to the frame pointer. */

/*
 * The work for one chunk, or for the scan of an unsorted .eh_frame, as
 * unwind_spend() counts it. A chunk of compiled code takes about 2,000 units.
 */
#define UNWIND_MAX_PARSE_WORK		(4 * 1024 * 1024)

/* Linkers write about a dozen program headers and 40 section headers; patchelf adds more. */
#define UNWIND_MAX_PHDRS		256
#define UNWIND_MAX_SHDRS		128

/* The size from which a piece without unwind entries is looked up in the section headers. */
#define UNWIND_MIN_DATA_SIZE		4096

/* The code before a file's first unwind entry that is taken for its PLT: 16,000 entries. */
#define UNWIND_MAX_PLT_SIZE		(256 * 1024)

/* The size of a CIE or FDE, which bounds the time to decode one function. */
#define UNWIND_MAX_RECORD		(128 * 1024)

/* A CIE's augmentation string with its NUL. The known letters are "zPLRSBG". */
#define UNWIND_MAX_AUGMENTATION		16

/*
 * The FDEs that are tried from one entry of .eh_frame_hdr. Where empty functions
 * share an address with the next function, lld lists only the first of them.
 */
#define UNWIND_MAX_AT_ONE_ADDRESS	4

/* The entries of .eh_frame_hdr that are copied to the kernel stack at once. */
#define UNWIND_TABLE_BATCH		24

/* The nesting of DW_CFA_remember_state, on the kernel stack. Compilers use one level. */
#define UNWIND_MAX_REMEMBERED		4

/* The rows of an SFrame function. Version 3 of the format cannot express more. */
#define UNWIND_MAX_SFRAME_ROWS		65535

/*
 * The code on either side of a chunk that is decoded to derive rules. A function that
 * crosses the edge of the chunk should have its start or a return within that.
 */
#define UNWIND_DERIVE_MARGIN		4096

/* The bytes after an arbitrary start within which the x86 decoder falls into step. */
#define UNWIND_DERIVE_SYNC		48

/*
 * The nodes of the graph from which rules are derived, at 52 bytes each. Compiled code has
 * one for 4 to 7 bytes.
 */
#define UNWIND_DERIVE_MAX_NODES		12288

/* The targets of calls and jumps for which searches are cached. A chunk has a few hundred. */
#define UNWIND_DERIVE_TARGETS		1024

/* Code keeps frame pointers if it has this many calls with a frame record for each without. */
#define UNWIND_DERIVE_RECORD_RATIO	4

/* The instructions that one search for a return decodes, and the branches that it remembers. */
#define UNWIND_SEARCH_INSNS		256
#define UNWIND_SEARCH_BRANCHES		32

/* The instructions within which a function is expected to show its prologue. */
#define UNWIND_SEARCH_PROLOGUE		48

/*
 * A jump that is longer than this is no jump within a function, and the code within so many
 * nodes of it is taken to be the cold parts of functions.
 */
#define UNWIND_DERIVE_COLD_JUMP		(64 * 1024)
#define UNWIND_DERIVE_COLD_NODES	48

/* The nodes before a call in which the push of its last stack argument is looked for. */
#define UNWIND_DERIVE_ARGUMENT_NODES	8

/* The bytes of a graph for each instruction that either of its two rounds of searches decodes. */
#define UNWIND_SEARCH_SHARE		8

/* A jump that is longer than this is taken to lead to or from the cold part of a function. */
#define UNWIND_SEARCH_REACH		8192

/* The nodes of an entry point or a scheduler's stack switch. Go's rt0_go has about 40. */
#define UNWIND_OUTERMOST_NODES		96

/* Generated code */

/* A unit of work is to hash and scan 16 bytes. These decode an instruction, and find a mapping. */
#define UNWIND_DEMAND_INSN		3
#define UNWIND_DEMAND_LOOKUP		8

/* The work for one address, for one walk that may not sleep, and for one that may. */
#define UNWIND_DEMAND_WORK		8192
#define UNWIND_DEMAND_ATOMIC_WORK	4096
#define UNWIND_DEMAND_SLEEPING_WORK	(8 * UNWIND_DEMAND_WORK)

/* The blocks that one walk may hash, to check the rules that are kept. */
#define UNWIND_DEMAND_HASH_WORK		(4 * UNWIND_DEMAND_WORK)

/* The ranges of code that one rule may come from, and the blocks that one may skip. */
#define UNWIND_DEMAND_SPANS		4
#define UNWIND_DEMAND_GAP		8

/* The branches and the operations on the stack that a search keeps, on the kernel stack. */
#define UNWIND_DEMAND_BRANCHES		12
#define UNWIND_DEMAND_OPS		40

/* The work after which a quick and a thorough search give up, and scan bytes. */
#define UNWIND_DEMAND_QUICK		192
#define UNWIND_DEMAND_THOROUGH		2048

/* The instructions of a prologue, and the bytes that push registers or restore all of them. */
#define UNWIND_DEMAND_PROLOGUE		32
#define UNWIND_DEMAND_PUSHES		48
#define UNWIND_DEMAND_RESTORES		128

/* The bytes of arguments and saved registers that code may pop before its next branch. */
#define UNWIND_DEMAND_POPPED		128

/* How far before an address a call is taken to be one that the same frame has just made. */
#define UNWIND_DEMAND_OWN_CALL		128

/* How far apart the mappings of one JIT may be: a direct call must reach. */
#define UNWIND_DEMAND_CODE_REACH	(2UL << 30)

/* The largest frame that is taken to have a frame record without any evidence in its code. */
#define UNWIND_DEMAND_STACK_REACH	4096

/* The bytes of a program's entry point, up to the end of its call. */
#define UNWIND_DEMAND_ENTRY		48

/* How far before an address the start of a function that never returns is searched for. */
#define UNWIND_DEMAND_START_REACH	(8 * 1024)

/* The instructions within which a stub without a frame returns, or a prologue begins. */
#define UNWIND_STUB_INSNS		5

/* The frames in a row, each with a rule that is kept, that vouch for the guesses before them. */
#define UNWIND_VOUCHING_FRAMES		3

/* The memory for the rules of one address space. It holds 1,800. */
#define UNWIND_GENERATED_SIZE		(128 * 1024)

/* perf, when it delivers the pending stacks of an event that is being disabled */

/* How often a delivery is retried for a task that keeps changing its CPU or context. */
#define UNWIND_PERF_MAX_RETRIES		16

/* ftrace, which splits a long stack into several events */

/* The frames, the files and the bytes of text in one event: it must fit a 4 KiB sub-buffer. */
#define UNWIND_TRACE_MAX_FRAMES		128
#define UNWIND_TRACE_MAX_FILES		16
#define UNWIND_TRACE_MAX_TEXT		2816

/* The printed size of one event: it must fit a trace_seq, after the line's header. */
#define UNWIND_TRACE_MAX_PRINTED	(TRACE_SEQ_BUFFER_SIZE - 512)

#endif /* _UNWIND_LIMITS_H */
