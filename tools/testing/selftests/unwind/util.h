/* SPDX-License-Identifier: GPL-2.0 */
/* The files and settings that the tests have in common. */
#ifndef UTIL_H
#define UTIL_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "arch.h"

#define TRACEFS		"/sys/kernel/tracing"
#define DEBUGFS		"/sys/kernel/debug"
#define CGROUPS		"/sys/fs/cgroup"
#define SYSCTL_TABLES	"/proc/sys/kernel/unwind_user_tables"
#define SYSCTL_TABLES_KB "/proc/sys/kernel/unwind_user_tables_kb"
#define SYSCTL_IMMEDIATE "/proc/sys/kernel/unwind_user_immediate"
#define SYSCTL_HEURISTICS "/proc/sys/kernel/unwind_user_heuristics"
#define SYSCTL_DEPTH	"/proc/sys/kernel/perf_event_max_stack"

/* The layout of the plugins depends on it, so it is fixed when the tests are built. */
#ifndef PAGE
#define PAGE		4096
#endif

#ifndef __printf
#define __printf(a, b)	__attribute__((__format__(printf, a, b)))
#endif
#define __noreturn	__attribute__((__noreturn__))
#define __aligned(n)	__attribute__((__aligned__(n)))

/* Ends the test as failed, for a step that is not what it tests. */
void fail(const char *format, ...) __printf(1, 2) __noreturn;

/* Returns what one of a few buffers holds, which later calls use again. */
const char *text(const char *format, ...) __printf(1, 2);

/* These return 0 or a negative errno. The first replaces, the second appends. */
int write_file(const char *path, const char *content);
int append_file(const char *path, const char *content);

/* For the caller to free; NULL if it cannot be read. */
char *read_file(const char *path, size_t *size);

/* The number after @key at the start of a line, or at the start with ""; -1 if there is none. */
long long read_number(const char *path, const char *key);

/* One of unwind_stats, which must be there. */
long long counter(const char *name);

/* Write a number, until restore_settings() or the end of the program. False if there is none. */
bool change_setting(const char *path, long long value);
void restore_settings(void);

/* In nanoseconds, by the clock that the events here use. */
uint64_t now(void);

bool pin_to_cpu(int cpu);
int wait_for(pid_t pid);
void kill_and_wait(pid_t pid);

/* Wait until thread @tid is asleep in system call @nr. */
void wait_until_in(pid_t tid, long nr);

/* Where @addr is mapped from, and the reverse; 0 if it is not. @path has PATH_MAX bytes. */
uint64_t file_offset_of(uint64_t addr, char *path);
uint64_t address_of(const char *maps, const char *path, uint64_t offset);

bool page_is_present(const void *addr);

/* Add the uprobe or uretprobe unwind/@name. @kind is 'p' or 'r'. */
void add_probe(char kind, const char *name, void *function);

/* Add a kprobe to the event unwind/@name, and remove the event. @where may include arguments. */
void add_kprobe(const char *name, const char *where);
int remove_kprobes(const char *name);

/* Load a module from the build directory KBUILD_OUTPUT, or else from where it is installed. */
int load_module(const char *directory, const char *name, const char *parameters);

/* How often this thread has gone to sleep. */
long count_sleeps(void);

/* A path in the directory of this program, and one for a temporary file. */
const char *beside_program(const char *name);
const char *temporary(const char *name);

#endif /* UTIL_H */
