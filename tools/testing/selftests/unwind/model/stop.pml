/* SPDX-License-Identifier: GPL-2.0 */
/*
 * When a defer_output event receives records: kernel/events/unwind_stop.c.
 *
 * A task is sampled by an event, or by the event that it has inherited from that
 * one, and a context switch may swap the two. It delivers its stack at any later
 * time, or sleeps for ever. Two threads enable and disable the event in any order.
 *
 * Each NO_* macro removes a guard, and must make the check fail: see check.sh.
 */
#define ENTRIES		2
#define CALLS		2

bool on[2];		/* the event, and the inherited one */
bool limited;		/* it may turn itself off, as after PERF_EVENT_IOC_REFRESH */
byte receiving;
bool mutex;
bool pending, written;

/* For the assertions: the calls that are in progress, and whether the last one enabled. */
byte calls;
bool wanted;

#define receives(i)	(on[i] || receiving % 2)

proctype task() {
	byte entry, mine;

end:	do
	:: atomic { entry < ENTRIES && on[mine] ->
		entry++; pending = true; written = false;
		if :: limited -> on[mine] = false :: skip fi
	   };
	   if :: mine = 1 - mine :: skip fi;
	   if
	   :: atomic { assert(written || receives(mine)); pending = false }
	   :: break
	   fi
	od
}

proctype caller() {
	byte call, ticket;

	do
	:: atomic { call < CALLS && !mutex -> mutex = true; call++; calls++; wanted = true };
#ifndef NO_RECEIVE_ON_ENABLE
	   receiving = (receiving | 1) + 2;
#endif
	   if :: limited = true :: skip fi;
	   on[0] = true;
	   on[1] = true;
	   atomic { mutex = false; calls-- }
	:: atomic { call < CALLS && !mutex -> mutex = true; call++; calls++; wanted = false };
#ifndef NO_RECEIVE_ON_DISABLE
	   receiving = (receiving | 1) + 2;
#endif
	   ticket = receiving;
	   on[0] = false;
	   on[1] = false;
	   mutex = false;
#ifndef NO_REMOTE_WALK
	   atomic { written = written || pending };
#endif
	   atomic {
#ifdef NO_COMPARE
		receiving = receiving + receiving % 2;
#elif !defined(NO_END)
		if :: receiving == ticket && ticket % 2 -> receiving++ :: else fi;
#endif
		calls--;
		/* Once it is stopped, nothing is pending and it receives nothing more. */
		assert(calls || wanted || ((written || !pending) && !receives(0) && !receives(1)))
	   }
	:: break
	od
}

init {
	atomic {
		if :: on[0] = true; on[1] = true; wanted = true :: skip fi;
		run task();
		run caller();
		run caller()
	}
}
