// SPDX-License-Identifier: GPL-2.0
/*
 * spawn vfork|posix_spawn: start children for ever. They run no other program, so that the
 * samples are in the calls themselves and in children that share their parent's memory.
 */
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdbool.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

/* vfork() keeps its return address in a register, because the child overwrites the stack. */
static noinline bool by_vfork(void)
{
	pid_t child = vfork();

	if (!child)
		_exit(!spin(1, 100000));
	return child > 0 && waitpid(child, NULL, 0) == child;
}

/* The child has a stack of its own. It opens a file several times, and then fails to exec. */
static noinline bool by_posix_spawn(void)
{
	char path[] = "/dev/null/missing", *arguments[] = { path, NULL };
	posix_spawn_file_actions_t actions;
	int error, i;
	pid_t child;

	posix_spawn_file_actions_init(&actions);
	for (i = 0; i < 10; i++)
		posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0);
	error = posix_spawn(&child, path, &actions, NULL, arguments, NULL);
	posix_spawn_file_actions_destroy(&actions);
	return error == ENOTDIR;
}

static noinline int outer(bool (*start)(void))
{
	while (start())
		;
	return 1;
}

int main(int argc, char **argv)
{
	return argc != 2 || outer(strcmp(argv[1], "vfork") ? by_posix_spawn : by_vfork);
}
