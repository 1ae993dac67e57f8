// SPDX-License-Identifier: GPL-2.0
/*
 * Charging tables to users, and choosing which table to evict.
 *
 * The victim always belongs to the user who holds the most. A user who maps many
 * files therefore evicts others only down to an equal share, and after that only
 * their own tables. A table that several users need, such as libc's, moves to
 * root's account, so it is not lost with those of whoever used it first.
 *
 * Tables are not charged to a memory cgroup. The task did not ask for them, and
 * must not be killed because they fill its cgroup.
 */
#include <linux/slab.h>

#include "../limits.h"
#include "../stats.h"
#include "charge.h"

/**
 * struct unwind_account - the tables of one user
 * @user: the user
 * @bytes: their memory
 * @charges: the tables, oldest first
 * @node: in the list of accounts, which has root's as its head
 */
struct unwind_account {
	kuid_t			user;
	size_t			bytes;
	struct list_head	charges;
	struct list_head	node;
};

static struct unwind_account root = {
	.user		= GLOBAL_ROOT_UID,
	.charges	= LIST_HEAD_INIT(root.charges),
	.node		= LIST_HEAD_INIT(root.node),
};

static size_t total;

static struct unwind_account *get_account(kuid_t user)
{
	struct unwind_account *account;

	if (uid_eq(user, root.user))
		return &root;
	list_for_each_entry(account, &root.node, node) {
		if (uid_eq(user, account->user))
			return account;
	}

	account = kzalloc(sizeof(*account), GFP_NOWAIT | __GFP_NOWARN);
	if (account) {
		account->user = user;
		INIT_LIST_HEAD(&account->charges);
		list_add(&account->node, &root.node);
	}
	return account;
}

static void join(struct unwind_charge *charge, struct unwind_account *account)
{
	charge->account = account;
	account->bytes += charge->bytes;
	list_add_tail(&charge->node, &account->charges);
}

static void leave(struct unwind_charge *charge)
{
	struct unwind_account *account = charge->account;

	account->bytes -= charge->bytes;
	list_del(&charge->node);
	if (account != &root && list_empty(&account->charges)) {
		list_del(&account->node);
		kfree(account);
	}
}

/**
 * unwind_charge_start - charge a new table to a user
 * @charge: the table's, zeroed
 * @user: the user
 *
 * Return: false if there is no memory for the user's account.
 */
bool unwind_charge_start(struct unwind_charge *charge, kuid_t user)
{
	struct unwind_account *account = get_account(user);

	if (!account)
		return false;
	charge->user = user;
	join(charge, account);
	unwind_count_add(UNWIND_STAT_TABLE_FILES, 1);
	return true;
}

/**
 * unwind_charge_add - charge more memory for a table
 * @charge: the table's
 * @bytes: the amount
 */
void unwind_charge_add(struct unwind_charge *charge, size_t bytes)
{
	charge->bytes += bytes;
	charge->account->bytes += bytes;
	/* Pairs with unwind_charge_total(). */
	WRITE_ONCE(total, total + bytes);
	unwind_count_add(UNWIND_STAT_TABLE_BYTES, bytes);
}

/**
 * unwind_charge_end - uncharge a table that is being removed
 * @charge: the table's
 */
void unwind_charge_end(struct unwind_charge *charge)
{
	leave(charge);
	/* Pairs with unwind_charge_total(). */
	WRITE_ONCE(total, total - charge->bytes);
	unwind_count_add(UNWIND_STAT_TABLE_BYTES, -charge->bytes);
	unwind_count_add(UNWIND_STAT_TABLE_FILES, -1);
}

static struct unwind_account *largest_account(void)
{
	struct unwind_account *account, *largest = &root;

	list_for_each_entry(account, &root.node, node) {
		if (account->bytes > largest->bytes)
			largest = account;
	}
	return largest;
}

/**
 * unwind_charge_victim - choose a table to evict
 * @keep: a table that must not be chosen, or NULL
 *
 * Within an account, a table that was used recently gets a second chance.
 *
 * Return: The table, or NULL if none was found in UNWIND_EVICT_SCAN steps.
 */
struct unwind_charge *unwind_charge_victim(const struct unwind_charge *keep)
{
	unsigned int step;

	for (step = 0; step < UNWIND_EVICT_SCAN; step++) {
		struct unwind_account *account = largest_account();
		struct unwind_charge *charge;

		charge = list_first_entry_or_null(&account->charges, struct unwind_charge, node);
		if (!charge)
			break;

		/* These accesses race with unwind_table_use() and unwind_table_find(). */
		if (account != &root && READ_ONCE(charge->shared)) {
			leave(charge);
			join(charge, &root);
		} else if (charge == keep ||
			   (READ_ONCE(charge->referenced) && step < UNWIND_EVICT_SCAN / 2)) {
			WRITE_ONCE(charge->referenced, false);
			list_move_tail(&charge->node, &account->charges);
		} else {
			return charge;
		}
	}
	return NULL;
}

/**
 * unwind_charge_total - get the memory of all tables
 *
 * Context: Any. Without the caller's lock the result may be stale.
 * Return: The number of bytes.
 */
size_t unwind_charge_total(void)
{
	/* Pairs with unwind_charge_add() and unwind_charge_end(). */
	return READ_ONCE(total);
}
