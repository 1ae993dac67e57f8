// SPDX-License-Identifier: GPL-2.0
/* Judge every frame of the user stacks in a recording, or of those that a tool has printed. */
#include <unistd.h>

#include "hotspot.h"
#include "list.h"
#include "report.h"
#include "util.h"

static const char usage[] =
	"usage: judge [OPTION...] PERF.DATA\n"
	"  -c COMM   judge only the processes of this name\n"
	"  -g        judge only the stacks that have a frame in generated code\n"
	"  -j FILE   what hotspot_agent.so has written about the frames of a JVM\n"
	"  -l LIMIT  judge the stacks on standard input, which have this depth limit\n"
	"  -m FILE   the perf map that names generated code\n"
	"  -n FILE   write each stack there, with its verdict and the names of its frames\n"
	"  -o FILE   the original of a packed program, which is judged once it is unpacked\n"
	"  -r DIR    the root directory of the recorded processes\n";

static const char *hotspot_account;
static bool only_generated;

static bool has_generated_frame(const struct sample *s, struct frames frames)
{
	for (unsigned int i = 0; i < frames.nr; i++) {
		struct file *file = place_of(s->copy.mappings, frames.ips[i]).file;

		if (file && !file->elf)
			return true;
	}
	return false;
}

static bool has_unpacked(const struct sample *s)
{
	for (struct mapping *m = s->copy.mappings; m; m = m->older) {
		if (place_of(m, m->start).file == original)
			return true;
	}
	return false;
}

static void judge_sample(const struct sample *s)
{
	static struct truth truth;

	if (original && !has_unpacked(s))
		return;
	/* A task has no user stack during a part of exec and of exit. */
	if (!s->got.nr && (s->copy.stack ? !s->copy.size : s->after_exit && !s->cookie)) {
		count_stackless(s);
	} else if (!s->copy.stack) {
		count_stack(s, judge_by_evidence(s), false, 1);
	} else {
		if (hotspot_account)
			unwind_hotspot(&truth, s);
		else
			unwind_by_tables(&truth, &s->copy, s->copy.regs, false);
		if (only_generated && !has_generated_frame(s, frames_of(&truth)) &&
		    !has_generated_frame(s, s->got))
			return;
		count_stack(s, judge_by_copy(s, &truth), truth.ending == COMPLETE, 1);
	}
}

int main(int argc, char **argv)
{
	struct recording recording = {};
	const char *comm = NULL;
	int option, limit = 0;

	while ((option = getopt(argc, argv, "c:gj:l:m:n:o:r:")) != -1) {
		if (option == 'c') {
			comm = optarg;
		} else if (option == 'g') {
			only_generated = true;
		} else if (option == 'j') {
			hotspot_account = optarg;
			read_hotspot_account(optarg);
		} else if (option == 'l' && atoi(optarg) > 0) {
			limit = atoi(optarg);
		} else if (option == 'm') {
			read_perf_map(optarg);
		} else if (option == 'n') {
			named_stacks = fopen(optarg, "w");
			if (!named_stacks)
				err(2, "%s", optarg);
		} else if (option == 'o') {
			original = file_named(optarg);
		} else if (option == 'r') {
			file_root = optarg;
		} else {
			break;
		}
	}
	if (option != -1 || optind != argc - 1) {
		fputs(usage, stderr);
		return 2;
	}

	read_recording(&recording, argv[optind]);
	if (limit)
		judge_list(stdin, &recording, limit);
	for (size_t n = 0; !limit && n < recording.nr; n++) {
		const struct sample *s = &recording.samples[n];

		if (s->has_chain && (!comm || !strcmp(s->comm, comm)))
			judge_sample(s);
	}
	print_report(recording.lost);
	if (named_stacks && fclose(named_stacks))
		err(2, "cannot write the stacks");
	return 0;
}
