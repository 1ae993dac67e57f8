// SPDX-License-Identifier: GPL-2.0
/*
 * unwind-stacks PID: print the user stacks of all threads of a process, without stopping it.
 *
 * The kernel walks the stacks, in /proc/PID/task/TID/user_stack. libdw names the frames.
 */
#include <ctype.h>
#include <elfutils/libdwfl.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/openat2.h>
#include <search.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* How often the threads that were running are asked again, and the pause before that. */
#define ROUNDS		5
#define PAUSE_US	2000

char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status);

/**
 * struct thread - what was read about one thread
 * @tid: its ID
 * @name: its name
 * @stack: the contents of its user_stack, or an empty string
 * @error: why it has none, or 0
 * @peers: the number of threads with the same @stack and @error
 */
struct thread {
	int	tid;
	char	*name;
	char	*stack;
	int	error;
	size_t	peers;
};

struct frame {
	Dwarf_Addr	address;
	char		*text;
};

static int pid;

#define format(...) ({								\
	char *formatted;							\
										\
	if (asprintf(&formatted, __VA_ARGS__) < 0)				\
		err(1, "cannot format a string");				\
	formatted;								\
})

/* The process chooses its names, and must not control the terminal with them. */
static char *printable(char *text)
{
	for (char *c = text; *c; c++)
		*c = iscntrl((unsigned char)*c) ? '?' : *c;
	return text;
}

/* Returns 0 or an errno. Either way, *@contents is replaced. */
static int read_thread_file(int tid, const char *name, char **contents)
{
	char *path = format("/proc/%d/task/%d/%s", pid, tid, name);
	FILE *file = fopen(path, "r");
	size_t size = 0;
	int error = 0;

	free(*contents);
	*contents = NULL;
	if (!file || getdelim(contents, &size, '\0', file) < 0) {
		error = errno == ENOENT ? ESRCH : errno;
		free(*contents);
		*contents = format("%s", "");
	}
	if (file)
		fclose(file);
	free(path);
	return error;
}

static struct thread *read_threads(size_t *nr)
{
	struct thread *threads;
	bool running = true;
	size_t refused = 0;
	glob_t paths;

	if (glob(format("/proc/%d/task/*", pid), GLOB_NOSORT, NULL, &paths))
		errx(1, "there is no process %d", pid);
	*nr = paths.gl_pathc;
	threads = calloc(*nr, sizeof(*threads));
	if (!threads)
		err(1, "cannot list %zu threads", *nr);

	for (struct thread *t = threads; t < threads + *nr; t++) {
		t->tid = atoi(strrchr(paths.gl_pathv[t - threads], '/') + 1);
		t->error = EBUSY;
		if (!read_thread_file(t->tid, "comm", &t->name))
			t->name[strlen(t->name) - 1] = '\0';
		printable(t->name);
	}
	for (int round = 0; running && round < ROUNDS; round++) {
		if (round)
			usleep(PAUSE_US);
		running = false;
		for (struct thread *t = threads; t < threads + *nr; t++) {
			if (t->error == EBUSY)
				t->error = read_thread_file(t->tid, "user_stack", &t->stack);
			running |= t->error == EBUSY;
			refused += t->error == EACCES && !round;
		}
	}
	/* The files of a thread that has exited belong to root. */
	if (refused == *nr)
		errx(1, "this needs the permission to attach to process %d", pid);
	return threads;
}

static int compare_stacks(const void *left, const void *right)
{
	const struct thread *a = left, *b = right;

	return a->error - b->error ?: strcmp(a->stack, b->stack);
}

/* The largest group comes first, so that the rare stacks are the ones that stay on the screen. */
static int compare_for_printing(const void *left, const void *right)
{
	const struct thread *a = left, *b = right;

	if (a->peers != b->peers)
		return a->peers > b->peers ? -1 : 1;
	return compare_stacks(a, b) ?: strcmp(a->name, b->name) ?: a->tid - b->tid;
}

static void group(struct thread *threads, size_t nr)
{
	qsort(threads, nr, sizeof(*threads), compare_stacks);
	for (size_t first = 0, end = 0; first < nr; first = end) {
		while (end < nr && !compare_stacks(&threads[first], &threads[end]))
			end++;
		for (size_t i = first; i < end; i++)
			threads[i].peers = end - first;
	}
	qsort(threads, nr, sizeof(*threads), compare_for_printing);
}

static struct Dwfl *dwfl;
static int root = -1;

/*
 * The paths of a container's files are relative to its own root. The process may have put
 * anything at a path, so this follows no link out of there, and opens only a regular file.
 */
static int find_elf(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
		    char **file_name, Elf **elf)
{
	struct open_how how = { .flags = O_PATH, .resolve = RESOLVE_IN_ROOT };
	int found = *name == '/' ? syscall(SYS_openat2, root, name, &how, sizeof(how)) : -1;
	char *path = format("/proc/self/fd/%d", found);
	struct stat status;
	int fd = !fstat(found, &status) && S_ISREG(status.st_mode) ? open(path, O_RDONLY) : -1;

	free(path);
	close(found);
	return fd >= 0 ? fd : dwfl_linux_proc_find_elf(module, data, name, base, file_name, elf);
}

/* Look by build ID, locally and through debuginfod, but not at paths that the file names. */
static int find_debuginfo(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			  const char *file_name, const char *link, GElf_Word crc, char **found)
{
	return dwfl_standard_find_debuginfo(module, data, name, base, NULL, NULL, 0, found);
}

/* Any thread may have exited by now, also the main one. */
static void read_mappings(const struct thread *threads, size_t nr)
{
	static const Dwfl_Callbacks callbacks = {
		.find_elf = find_elf, .find_debuginfo = find_debuginfo,
	};

	dwfl = dwfl_begin(&callbacks);
	if (!dwfl)
		errx(1, "cannot start libdw: %s", dwfl_errmsg(-1));
	for (const struct thread *t = threads; root < 0 && t < threads + nr; t++) {
		if (t->error || dwfl_linux_proc_report(dwfl, t->tid))
			continue;
		root = open(format("/proc/%d/root", t->tid), O_PATH);
		/* This is for the vDSO and deleted files. Told so, libdw never uses ptrace(). */
		dwfl_linux_proc_attach(dwfl, t->tid, true);
	}
	dwfl_report_end(dwfl, NULL, NULL);
}

/* The function and the file, as far as those are known. */
static char *describe(Dwarf_Addr address)
{
	Dwfl_Module *module = dwfl_addrmodule(dwfl, address);
	const char *symbol, *file;
	char *demangled, *text;

	if (!module)
		return format("%s", "?");
	file = dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
	symbol = dwfl_module_addrname(module, address) ?: "?";
	demangled = strncmp(symbol, "_Z", 2) ? NULL : __cxa_demangle(symbol, NULL, NULL, NULL);
	text = format("%s  %s", demangled ?: symbol, file);
	free(demangled);
	return printable(text);
}

static int compare_frames(const void *left, const void *right)
{
	const struct frame *a = left, *b = right;

	return (a->address > b->address) - (a->address < b->address);
}

/* libdw searches a whole symbol table for each address, so the results are kept. */
static const char *name_of(Dwarf_Addr address)
{
	static void *known;
	struct frame *new = calloc(1, sizeof(*new)), **found;

	if (new)
		new->address = address;
	found = new ? tsearch(new, &known, compare_frames) : NULL;
	if (!found)
		err(1, "cannot keep the name of a frame");
	if (*found == new)
		new->text = describe(address);
	else
		free(new);
	return (*found)->text;
}

static void print_frames(const struct thread *t)
{
	char *line = t->stack;

	for (int nr = 0; !strncmp(line, "0x", 2); nr++, line++) {
		unsigned long long address = strtoull(line, &line, 16);

		/* A return address can be the first byte of the next function. */
		printf("#%-3d 0x%016llx  %s\n", nr, address, name_of(address - !!nr));
	}
	if (strncmp(line, "end=outermost ", 14))
		printf("The stack is truncated: %s", line);
}

static void print_group(const struct thread *first)
{
	printf("%zu thread%s", first->peers, first->peers > 1 ? "s" : "");
	for (const struct thread *t = first; t < first + first->peers; t++) {
		if (t == first || strcmp(t->name, t[-1].name))
			printf("%s %s", t == first ? ":" : ";", t->name);
		printf(" %d", t->tid);
	}
	putchar('\n');

	if (!first->error)
		print_frames(first);
	else if (first->error == EBUSY)
		puts("Running, and not blocked. A profiler shows where.");
	else if (first->error == ESRCH || first->error == ENODATA || first->error == EACCES)
		puts("No user stack: exited, in an exec, or a kernel thread.");
	else
		printf("The stack cannot be read: %s\n", strerror(first->error));
}

int main(int argc, char **argv)
{
	static const char usage[] = "usage: unwind-stacks PID\n\n"
		"Print the user stack of each blocked thread of a process, without stopping it.\n"
		"Threads with equal stacks are grouped.";
	struct thread *threads;
	size_t nr;

	if (argc == 2 && (!strcmp(argv[1], "-h") || !strcmp(argv[1], "--help")))
		return puts(usage) < 0;
	if (argc != 2)
		errx(2, "%s", usage);
	if (!*argv[1] || strlen(argv[1]) > 9 || argv[1][strspn(argv[1], "0123456789")])
		errx(2, "'%s' is not the ID of a process", printable(argv[1]));
	pid = atoi(argv[1]);
	if (access("/proc/self/user_stack", F_OK))
		errx(1, "this kernel has no /proc/PID/user_stack (CONFIG_UNWIND_USER_IMMEDIATE)");

	threads = read_threads(&nr);
	read_mappings(threads, nr);
	group(threads, nr);
	for (size_t i = 0; i < nr; i += threads[i].peers) {
		if (i)
			putchar('\n');
		print_group(&threads[i]);
	}
	if (fflush(stdout) || ferror(stdout))
		err(1, "cannot write the stacks");
	return 0;
}
