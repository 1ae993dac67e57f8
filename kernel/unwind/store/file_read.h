/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_FILE_H
#define _UNWIND_FILE_H

#include <linux/cred.h>
#include <linux/user_namespace.h>

#include "../wait.h"

struct file;
struct folio;

#define UNWIND_READ_INTERRUPTIBLE	0x1	/* any signal ends the wait */
#define UNWIND_READ_AHEAD		0x2	/* the following pages will be needed too */

/* The user to whom limits apply. All users in a namespace count as its creator. */
static inline kuid_t unwind_user_of(const struct cred *cred)
{
	struct user_namespace *ns;
	kuid_t user = cred->uid;

	for (ns = cred->user_ns; ns->parent; ns = ns->parent)
		user = ns->owner;
	return user;
}

/* As unwind_may_wait(), for an operation with these UNWIND_READ_* flags. */
static inline bool unwind_may_go_on(unsigned long deadline, unsigned int flags)
{
	return unwind_may_wait(deadline) &&
	       !(flags & UNWIND_READ_INTERRUPTIBLE && signal_pending(current));
}

bool unwind_wait_for(struct completion *done, unsigned long deadline, unsigned int flags);
struct folio *unwind_file_folio(struct file *file, pgoff_t index, unsigned long deadline,
				unsigned int flags);
bool unwind_file_revalidate(struct file *file, unsigned long deadline, unsigned int flags);

#endif /* _UNWIND_FILE_H */
