/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_CHARGE_H
#define _UNWIND_CHARGE_H

#include <linux/list.h>
#include <linux/uidgid.h>

struct unwind_account;

/**
 * struct unwind_charge - the memory of one table, and who is charged for it
 * @referenced: a walk has used the table since it was last considered for eviction
 * @shared: a user other than @user has used it
 * @user: the user whose walk created it
 * @bytes: its memory
 * @account: the account that is charged
 * @node: in the list of @account, oldest first
 *
 * Walks set @referenced and @shared without a lock. A lost update only affects
 * which table is evicted.
 */
struct unwind_charge {
	bool			referenced;
	bool			shared;
	kuid_t			user;
	size_t			bytes;
	struct unwind_account	*account;
	struct list_head	node;
};

/* The caller serializes all of these. */
bool unwind_charge_start(struct unwind_charge *charge, kuid_t user);
void unwind_charge_add(struct unwind_charge *charge, size_t bytes);
void unwind_charge_end(struct unwind_charge *charge);
struct unwind_charge *unwind_charge_victim(const struct unwind_charge *keep);
size_t unwind_charge_total(void);

#endif /* _UNWIND_CHARGE_H */
