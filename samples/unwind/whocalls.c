// SPDX-License-Identifier: GPL-2.0
/*
 * Which user stack led to a kernel function?
 *
 *	insmod whocalls.ko func=vfs_mkdir
 *	mkdir /tmp/new
 *	dmesg
 *
 * The probe may hit in any context, so it only asks for the stack. The callback
 * runs where it can sleep, and prints each frame's file and offset.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/ratelimit.h>
#include <linux/unwind_deferred.h>
#include <linux/unwind_locate.h>

static char *func = "vfs_mkdir";
module_param(func, charp, 0444);
MODULE_PARM_DESC(func, "the kernel function to watch");

static unsigned int depth = 16;
module_param(depth, uint, 0444);
MODULE_PARM_DESC(depth, "the most frames to print");

static struct unwind_work work;
static DEFINE_RATELIMIT_STATE(limit, HZ, 10);

static void print_stack(struct unwind_work *unused, struct unwind_stacktrace *trace, u64 cookie)
{
	unsigned long deadline = unwind_deferred_deadline();
	struct unwind_location loc;
	char path[256];
	unsigned int i;

	if (!__ratelimit(&limit))
		return;

	pr_info("%*pE[%d] reached %s from:\n", (int)strlen(current->comm), current->comm,
		current->pid, func);
	for (i = 0; i < min(trace->nr, depth); i++) {
		unsigned long addr = trace->entries[i];

		if (unwind_user_locate(addr, &loc, path, sizeof(path), deadline))
			pr_info("  %#lx\n", addr);
		else
			pr_info("  %*pE+%#llx\n", (int)strlen(loc.path), loc.path,
				loc.offset + (addr - loc.start));
	}
}

static int hit(struct kprobe *probe, struct pt_regs *regs)
{
	u64 cookie;

	/* This is refused in a kernel thread, which has nothing to print anyway. */
	unwind_deferred_request(&work, &cookie);
	return 0;
}

static struct kprobe probe = { .pre_handler = hit };

static int __init whocalls_init(void)
{
	int err = unwind_deferred_init(&work, print_stack);

	if (err)
		return err;
	unwind_deferred_limit(&work, depth);

	probe.symbol_name = func;
	err = register_kprobe(&probe);
	if (err) {
		pr_err("cannot probe %s: %pe\n", func, ERR_PTR(err));
		unwind_deferred_cancel(&work);
	}
	return err;
}
module_init(whocalls_init);

static void __exit whocalls_exit(void)
{
	unregister_kprobe(&probe);
	/* Tasks may still have requests pending. After this, no callback runs. */
	unwind_deferred_cancel(&work);
}
module_exit(whocalls_exit);

MODULE_DESCRIPTION("Prints the user stacks that lead to a kernel function");
MODULE_LICENSE("GPL");
