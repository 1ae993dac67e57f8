/* SPDX-License-Identifier: GPL-2.0 */
#ifndef FTRACE_H
#define FTRACE_H

#include "recording.h"

/* Each recording is an instance with userstacktrace_delay. A sample is a cookie event. */
extern const struct tracer ftrace_tracer;

/* Make the instance, tracing this thread and its children but no event yet. */
void instance_make(struct recording *r);

/* The path of one of its files, and a write to it that has to succeed. */
const char *instance_file(const struct recording *r, const char *name);
void instance_set(const struct recording *r, const char *name, const char *value);

/* Turn the text of a trace into samples. Files are looked up in this process's mappings. */
void parse_trace(struct recording *r, const char *trace);

#endif /* FTRACE_H */
