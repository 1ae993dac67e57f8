// SPDX-License-Identifier: GPL-2.0
/*
 * compile_bench [-i] FILE...: time the compiler beside libdw, and print a Markdown table.
 *
 * The compiler opens each file and compiles all of unwind_entries_extent(), including the
 * stubs and the derived rules. libdw is timed twice. First it gives the last row of each
 * FDE, which decodes every instruction once but builds no table. Then it gives every row,
 * for which its interface decodes an FDE again from the start.
 *
 * With -i, the program also runs itself under callgrind to count the compiler's instructions:
 * for each MB, and for one chunk of a file that has just been opened.
 */
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "compile/compile.h"
#include "compile/elf.h"

#define PAGE		4096
#define KEPT_PAGES	8
#define ROUNDS		5
#define LONE_CHUNKS	16

static const u8 *bytes;
static size_t file_size;
static struct unwind_image image;
static struct unwind_fde_range *ranges;
static u64 kept[KEPT_PAGES], start, end;
static unsigned int nr_kept;

/* As in the kernel, a move takes about 60 instructions for a recent page, and otherwise 300. */
static bool move_window(struct unwind_image *image, u64 offset)
{
	u64 page = offset / PAGE;
	unsigned int i;

	if (offset >= file_size)
		return false;
	for (i = 0; i < KEPT_PAGES && kept[i] != page + 1; i++)
		;
	if (i == KEPT_PAGES) {
		kept[nr_kept++ % KEPT_PAGES] = page + 1;
		for (i = 0; i < 110; i++)
			asm volatile("");
	}
	for (i = 0; i < 8; i++)
		asm volatile("");
	image->window_offset = page * PAGE;
	image->window = bytes + page * PAGE;
	image->window_size = min_t(u64, PAGE, file_size - page * PAGE);
	return true;
}

static bool open_image(void)
{
	memset(kept, 0, sizeof(kept));
	image.window_size = 0;
	image.move_window = move_window;
	image.budget = UNWIND_MAX_PARSE_WORK;
	return unwind_elf_open(&image);
}

static void compile_chunk(unsigned int nr)
{
	static struct unwind_compiler compiler;
	struct unwind_chunk *chunk;

	image.budget = UNWIND_MAX_PARSE_WORK;
	chunk = malloc(unwind_compile_chunk(&compiler, &image, nr, ranges ? &ranges[nr] : NULL,
					    true));
	unwind_write_chunk(&compiler, chunk);
	free(chunk);
}

static bool find_extent(void)
{
	unsigned int nr_chunks = file_size / UNWIND_CHUNK_SIZE + 1;

	free(ranges);
	ranges = NULL;
	if (!open_image())
		return false;
	if (unwind_eh_frame_is_unsorted(&image)) {
		ranges = calloc(nr_chunks, sizeof(*ranges));
		unwind_eh_frame_scan(&image, ranges, nr_chunks);
	}
	return unwind_entries_extent(&image, ranges, nr_chunks, &start, &end) && end <= file_size;
}

static void compile_file(void)
{
	find_extent();
	for (u64 nr = start / UNWIND_CHUNK_SIZE; nr * UNWIND_CHUNK_SIZE < end; nr++)
		compile_chunk(nr);
}

static void compile_lone_chunks(void)
{
	for (unsigned int i = 0; i < LONE_CHUNKS; i++) {
		open_image();
		compile_chunk((start + (end - start) * (2 * i + 1) / (2 * LONE_CHUNKS)) /
			      UNWIND_CHUNK_SIZE);
	}
}

/* Ask libdw for the last row, or for all rows, of each FDE whose addresses are 4-byte offsets. */
static void libdw_decode(bool all_rows)
{
	struct unwind_cursor section = unwind_elf_section(&image, ".eh_frame");
	Elf_Data data = {
		.d_buf = (void *)(bytes + (section.pos - section.bias)),
		.d_size = section.end - section.pos,
	};
	Elf *elf = elf_memory((char *)bytes, file_size);
	Dwarf_CFI *cfi = dwarf_getcfi_elf(elf);
	Dwarf_CFI_Entry entry;
	Dwarf_Frame *frame;
	Dwarf_Off at = 0;

	while (cfi && !dwarf_next_cfi(bytes, &data, true, at, &at, &entry)) {
		Dwarf_Addr pc, last;

		if (dwarf_cfi_cie_p(&entry))
			continue;
		pc = entry.fde.start - bytes + section.bias;
		pc += (s32)get_unaligned_le32(entry.fde.start);
		last = pc + get_unaligned_le32(entry.fde.start + 4) - 1;
		if (!all_rows)
			pc = last;
		while (pc <= last && !dwarf_cfi_addrframe(cfi, pc, &frame)) {
			dwarf_frame_info(frame, NULL, &pc, NULL);
			free(frame);
			if (!all_rows)
				break;
		}
	}
	dwarf_cfi_end(cfi);
	elf_end(elf);
}

static void libdw_last_rows(void)
{
	libdw_decode(false);
}

static void libdw_all_rows(void)
{
	libdw_decode(true);
}

/* The least CPU time that @run takes. */
static double milliseconds(void (*run)(void))
{
	double best = 1e9;

	for (unsigned int i = 0; i < ROUNDS; i++) {
		clock_t before = clock();

		image.budget = UNWIND_MAX_PARSE_WORK;
		run();
		best = min_t(double, best, (clock() - before) * 1e3 / CLOCKS_PER_SEC);
	}
	return best;
}

/* The instructions of "@self @mode @path" under callgrind, or 0 if that cannot be run. */
static double instructions(const char *self, const char *mode, const char *path)
{
	double count = 0;
	char line[256];
	int fds[2];
	FILE *log;

	if (pipe(fds))
		return 0;
	if (!fork()) {
		dup2(fds[1], STDERR_FILENO);
		/* callgrind would count "rep stosb" once for each byte. */
		setenv("GLIBC_TUNABLES", "glibc.cpu.x86_rep_stosb_threshold=0x1000000", 1);
		execlp("valgrind", "valgrind", "--tool=callgrind", "--callgrind-out-file=/dev/null",
		       "--toggle-collect=counted", self, mode, path, NULL);
		_exit(1);
	}
	close(fds[1]);
	log = fdopen(fds[0], "r");
	while (fgets(line, sizeof(line), log)) {
		const char *at = strstr(line, "Collected :");

		if (at)
			count = atof(strchr(at, ':') + 1);
	}
	fclose(log);
	wait(NULL);
	return count;
}

/* callgrind counts the instructions within this function. */
void __attribute__((__noipa__)) counted(void (*run)(void))
{
	run();
	asm volatile("");
}

static void map_file(const char *path)
{
	int fd = open(path, O_RDONLY);
	struct stat status;

	if (fd >= 0 && !fstat(fd, &status)) {
		file_size = status.st_size;
		bytes = mmap(NULL, file_size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
		close(fd);
		if (bytes != MAP_FAILED && find_extent())
			return;
	}
	fprintf(stderr, "%s is not an ELF file with code for this architecture\n", path);
	exit(2);
}

int main(int argc, char **argv)
{
	bool count = argc > 1 && !strcmp(argv[1], "-i");

	if (argc == 3 && (!strcmp(argv[1], "--file") || !strcmp(argv[1], "--lone"))) {
		map_file(argv[2]);
		counted(strcmp(argv[1], "--file") ? compile_lone_chunks : compile_file);
		return 0;
	}

	elf_version(EV_CURRENT);
	printf("| file | MB of code | ms | libdw, last rows, ms | libdw, all rows, ms |%s\n",
	       count ? " instructions per MB | one chunk |" : "");
	printf("|---|--:|--:|--:|--:|%s\n", count ? "--:|--:|" : "");
	for (int i = 1 + count; i < argc; i++) {
		double mb;

		map_file(argv[i]);
		mb = (end - start) / 1e6;
		printf("| %s | %.2f | %.2f |", basename(argv[i]), mb, milliseconds(compile_file));
		printf(" %.2f |", milliseconds(libdw_last_rows));
		printf(" %.2f |", milliseconds(libdw_all_rows));
		if (count)
			printf(" %.0f | %.0f |", instructions(argv[0], "--file", argv[i]) / mb,
			       instructions(argv[0], "--lone", argv[i]) / LONE_CHUNKS);
		printf("\n");
		munmap((void *)bytes, file_size);
	}
	return 0;
}
