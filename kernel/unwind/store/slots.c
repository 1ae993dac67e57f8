// SPDX-License-Identifier: GPL-2.0
/*
 * Limiting the tasks that compile at once, and with that their temporary memory.
 *
 * A task may wait for a file while it compiles. So each user has slots of their own, and one
 * user cannot take all of those that the users share. Root needs none of the shared ones, and
 * has slots for each cgroup, so that a throttled container does not hold up the host.
 * A completion serves as a semaphore, because it can be waited for killably with a timeout.
 */
#include <linux/cgroup.h>
#include <linux/hashtable.h>
#include <linux/slab.h>
#include <linux/unwind_user.h>

#include "../stats.h"
#include "file_read.h"
#include "slots.h"

/**
 * struct unwind_slots - the slots of one user
 * @node: in @users
 * @user: the user
 * @cgroups: for root, what tells the cgroups of the tasks apart; or NULL
 * @tasks: how many have a slot or wait for one
 * @free: counts the free slots
 */
struct unwind_slots {
	struct hlist_node	node;
	kuid_t			user;
	const void		*cgroups;
	unsigned int		tasks;
	struct completion	free;
};

static DEFINE_HASHTABLE(users, 6);
static DEFINE_SPINLOCK(users_lock);	/* protects @users, and each count of tasks */

static struct completion shared = {
	.done = UNWIND_MAX_COMPILERS,
	.wait = __SWAIT_QUEUE_HEAD_INITIALIZER(shared.wait),
};

static const void *current_cgroups(void)
{
#ifdef CONFIG_CGROUPS
	return rcu_access_pointer(current->cgroups);
#else
	return NULL;
#endif
}

static struct unwind_slots *join(kuid_t user)
{
	struct unwind_slots *new __free(kfree) = kmalloc(sizeof(*new), UNWIND_GFP), *slots;
	const void *cgroups = uid_eq(user, GLOBAL_ROOT_UID) ? current_cgroups() : NULL;

	if (!new)
		return NULL;
	unwind_count(UNWIND_STAT_TABLE_QUEUED);
	spin_lock(&users_lock);
	hash_for_each_possible(users, slots, node, __kuid_val(user)) {
		if (uid_eq(slots->user, user) && slots->cgroups == cgroups)
			break;
	}
	if (!slots) {
		slots = no_free_ptr(new);
		*slots = (struct unwind_slots) { .user = user, .cgroups = cgroups };
		init_completion(&slots->free);
		slots->free.done = UNWIND_MAX_COMPILERS_PER_USER;
		hash_add(users, &slots->node, __kuid_val(user));
	}
	slots->tasks++;
	spin_unlock(&users_lock);
	return slots;
}

static void leave(struct unwind_slots *slots)
{
	unwind_count_add(UNWIND_STAT_TABLE_QUEUED, -1);
	spin_lock(&users_lock);
	if (!--slots->tasks) {
		hash_del(&slots->node);
		kfree(slots);
	}
	spin_unlock(&users_lock);
}

/**
 * unwind_slot_get - wait until the current task may compile
 * @deadline: when to stop waiting, in jiffies
 * @flags: UNWIND_READ_*
 *
 * Context: Process context; it may sleep killably.
 * Return: The argument for unwind_slot_put(), or NULL if no slot became free in time.
 */
struct unwind_slots *unwind_slot_get(unsigned long deadline, unsigned int flags)
{
	struct unwind_slots *slots = join(unwind_user_of(current_cred()));

	if (!slots)
		return NULL;
	if (unwind_wait_for(&slots->free, deadline, flags)) {
		if (uid_eq(slots->user, GLOBAL_ROOT_UID) ||
		    unwind_wait_for(&shared, deadline, flags))
			return slots;
		complete(&slots->free);
	}
	leave(slots);
	return NULL;
}

/**
 * unwind_slot_put - let the next task compile
 * @slots: what unwind_slot_get() returned
 */
void unwind_slot_put(struct unwind_slots *slots)
{
	if (!uid_eq(slots->user, GLOBAL_ROOT_UID))
		complete(&shared);
	complete(&slots->free);
	leave(slots);
}
