/* SPDX-License-Identifier: GPL-2.0 */
/* The executable mappings of each process, as a recording announces them. */
#ifndef JUDGE_PROCESS_H
#define JUDGE_PROCESS_H

#include <stdio.h>
#include <sys/types.h>

#include "file.h"

/* A list, newest first. Its elements never change, so a pointer to it is a snapshot. */
struct mapping {
	uint64_t		start, end, offset;
	const char		*path;
	struct file		*file;		/* opened on first use */
	struct mapping		*older;
};

struct process {
	pid_t			pid;
	const char		*comm;
	struct mapping		*mappings;
	struct mapping		*before_exec;
	bool			exited;		/* its first thread */
};

struct place {
	struct file	*file;		/* NULL outside code */
	uint64_t	offset;
};

/* Generated code of the same size as the text of this file is a copy of that. */
extern struct file *original;

struct process *process_of(pid_t pid);
void add_mapping(struct process *process, struct mapping mapping);
struct place place_of(struct mapping *mappings, uint64_t address);

/* Print an address as SYMBOL@FILE, and as FILE+OFFSET. */
void print_name(FILE *to, struct mapping *mappings, uint64_t address);
void print_place(FILE *to, struct mapping *mappings, uint64_t address);

#endif /* JUDGE_PROCESS_H */
