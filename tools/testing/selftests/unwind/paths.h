/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Code whose stack is known at every instruction. It has no frame pointers.
 *
 * There are PATH_LEVELS levels of four functions, with frames of different sizes. A path is a
 * number, and each two bits of it choose the function of one level. One register holds that
 * number until the outermost function has returned.
 */
#ifndef PATHS_H
#define PATHS_H

#define PATH_LEVELS	24
#define PATH_CHOICES	4
#define PATH_STRIDE	64	/* the distance between two functions */
#define NR_PATHS	256

#ifndef __ASSEMBLER__
#include <stdint.h>

/* The last function of a path with this bit makes a system call. */
#define PATH_ENTERS_KERNEL	0x8000000000000000

extern const char path_functions[];

/* The return address into follow_paths(), and then that into each function of an outer level. */
extern const uint64_t path_returns[];

/* Enable the perf event @fd, take NR_PATHS @paths for some @rounds, and disable it again. */
void follow_paths(int fd, const uint64_t *paths, unsigned long rounds, void **return_address);
#endif

#endif /* PATHS_H */
