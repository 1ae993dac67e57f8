/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The request, delivery and cancel state machine of kernel/unwind/deferred.h.
 *
 * One task makes kernel entries, in which it asks for its stack, has its
 * registers changed and runs task work. An NMI can ask between any two of its
 * steps, also inside its own request and after its last check of the thread flags.
 * Another CPU cancels the NMI's work and gives the bit to a new owner.
 *
 * "stack" stands for the user stack together with the registers that lead to it.
 * Memory is sequentially consistent here; the barriers are argued in the code.
 *
 * Each NO_* macro removes a guard, and must make the check fail: see check.sh.
 */
#define QUEUED		1
#define OPEN		2
#define CACHED		4
#define DELIVERING	8
#define STALE		16
#define BLOCKED		32
#define PENDING(w)	(64 << (w))
#define SERVED(w)	(256 << (w))
#define ANY_PENDING	(PENDING(0) | PENDING(1))

#define ENTRIES		2
#define NMIS		2
#define ONLY_IP		0	/* a stack that is truncated, but not wrong */

short state;
byte cookie, next_cookie, saved, cache;
byte stack = 1, regs = 1;	/* user code may change the stack and not the registers */
byte saved_regs;
bool listed;			/* the task work is on the task's list */
bool ipi;
byte late_cookie;
bool in_nmi, gone;

/* Work 0 is the task's. Work 1 is the NMI's, and changes owner. */
bool registered[2] = true, callable[2] = true;
byte owner[2] = 1;
byte rcu_readers, srcu_readers;

/* For the assertions: the stack of each cookie, and the owner that requested it. */
byte expected[10];
byte requester[20];
bool delivered[20];
#define KEY(c, w)	(2 * (c) + (w))

/* How often user code has run: by now, and when the registers were saved. */
byte user_runs, saved_runs;
#define ran_since	(user_runs != saved_runs)

/* Only the NMI runs while there is one. */
#define STEP(s)		atomic { (nmi || !in_nmi) -> s }

inline request(w, late) {
	STEP(rcu_readers++; mine = registered[w]; who = owner[w]);
	do
	:: !mine -> break
	:: mine ->
	   STEP(retired = cookie);
	   STEP(old = state);
	   if
	   :: old & BLOCKED -> mine = false; break
	   :: !(old & (BLOCKED | OPEN)) ->
		STEP(saved_regs = regs);
		STEP(saved = stack; saved_runs = user_runs);
#ifdef NO_COOKIE_EXCHANGE
		STEP(next_cookie++; cookie = next_cookie);
#else
		STEP(next_cookie++; if :: cookie == retired -> cookie = next_cookie :: else fi);
#endif
	   :: !(old & BLOCKED) && (old & OPEN) ->
		if
#ifndef NO_REGISTER_CHECK
		:: saved_regs != regs ->
			if
#ifdef NO_DELIVERING
			:: old & QUEUED -> mine = false; break
#else
			:: old & (QUEUED | DELIVERING) -> mine = false; break
#endif
			:: else -> STEP(if :: state == old -> state = 0 :: else fi; old = -2)
			fi
		:: saved_regs == regs && (old & (PENDING(w) | SERVED(w))) ->
#ifndef NO_COOKIE_RECHECK
			STEP(done = (cookie == retired));
#else
			done = true;
#endif
			if :: done -> old = -1; break :: else -> old = -2 fi
#else
		:: old & (PENDING(w) | SERVED(w)) -> old = -1; break
#endif
		:: else
		fi
	   fi;
	   STEP(done = (state == old);
		if :: done -> state = old | OPEN | QUEUED | PENDING(w) :: else fi);
	   if :: done -> break :: else fi
	od;

	STEP(if
	     :: mine ->
		/* One cookie, one stack; and "1" only if this owner has asked before. */
		assert(expected[cookie] == 0 || expected[cookie] == stack);
		if :: expected[cookie] == 0 -> expected[cookie] = stack :: else fi;
		if
		:: old == -1 -> assert(requester[KEY(cookie, w)] == who)
		:: else -> requester[KEY(cookie, w)] = who; delivered[KEY(cookie, w)] = false
		fi;
		got = cookie
	     :: else
	     fi);
	if
	:: mine && old != -1 && !(old & QUEUED) ->
		STEP(assert(!listed && !gone); listed = true);
#ifndef NO_LATE_INTERRUPT
		if :: late -> STEP(late_cookie = got; ipi = true) :: else fi
#endif
	:: else
	fi;
	STEP(rcu_readers--; old = 0; retired = 0; got = 0; who = 0; mine = false; done = false)
}

/* Interrupts are enabled, so a pending IPI is taken now. */
inline interrupts() {
	if
	:: ipi ->
		ipi = false;
#ifndef NO_STALE
		if
		:: (state & QUEUED) && late_cookie == cookie && saved_regs != regs ->
			state = state | STALE
		:: else
		fi;
#endif
		late_cookie = 0
	:: else
	fi
}

inline callback(w) {
	if
	:: old & PENDING(w) ->
		STEP(mine = callable[w]; who = owner[w]);
		STEP(if
		     :: mine ->
			assert(owner[w] == who && requester[KEY(cookie, w)] == who);
			assert(!delivered[KEY(cookie, w)]);
			assert(cache == expected[cookie] || cache == ONLY_IP);
			delivered[KEY(cookie, w)] = true
		     :: else
		     fi)
	:: else
	fi
}

inline deliver(clear) {
	do
	:: STEP(old = state);
	   if
	   :: (old & ANY_PENDING) && !(old & CACHED) ->
		/* The walk starts from the saved registers, but reads current memory. */
		STEP(cache = (old & STALE -> ONLY_IP : (ran_since -> stack : saved)));
		STEP(state = state | CACHED; old = old | CACHED)
	   :: else
	   fi;
	   STEP(srcu_readers++);
	   STEP(done = (state == old);
		if
		:: done -> state = (old & ~(ANY_PENDING | clear)) | (old & ANY_PENDING) << 2 |
				   DELIVERING
		:: else
		fi);
	   if :: done -> callback(0); callback(1) :: else fi;
	   STEP(srcu_readers--);
	   if :: done -> break :: else fi
	od;
	STEP(state = state & ~DELIVERING; old = 0; who = 0; mine = false; done = false)
}

inline task_work() {
	STEP(interrupts(); work = listed; listed = false);
	if :: work -> deliver(QUEUED) :: else fi
}

active proctype task() {
	bool nmi = false, mine, done, work;
	byte entry, retired, who, got, c;
	short old;

	do
	:: entry < ENTRIES ->
		STEP(interrupts());
		if :: request(0, false) :: skip fi;
		if
		:: task_work()		/* as KVM does, without leaving */
		:: skip
		fi;
		if
		:: entry == 0 -> STEP(interrupts(); regs++; stack++)	/* sigreturn */
		:: skip
		fi;

		/* The exit path: loop until no work is found with interrupts off. */
		do
		:: task_work();
		   STEP(interrupts(); work = listed);
		   if :: !work -> break :: else fi
		od;
		if :: request(0, false) :: skip fi;	/* a tracer of the exit path */
#ifndef NO_SELF_IPI
		STEP(if :: state & QUEUED -> late_cookie = cookie; ipi = true :: else fi);
#endif
#ifdef NO_RETIRE
		STEP(skip);
#elif defined(NO_QUEUED_CHECK)
		STEP(state = 0);
#else
		STEP(if :: !(state & QUEUED) -> state = 0 :: else fi);
#endif
		/*
		 * User code runs. If an interrupt is on its way it runs only a
		 * little, and that changes the registers.
		 */
		STEP(if
		     :: ipi
		     :: ipi -> regs++; stack++; user_runs++
		     :: !ipi -> stack++; user_runs++; if :: regs++ :: skip fi
		     fi;
		     entry++)
	:: else -> break
	od;

	/* exit */
	STEP(interrupts(); old = state; state = state | BLOCKED);
#ifndef NO_FLUSH
	if :: old & ANY_PENDING -> deliver(0) :: else fi;
#endif
	STEP(state = state & (BLOCKED | QUEUED));
	task_work();
	STEP(gone = true;
	     for (c : 2 .. 19) {
		assert(!requester[c] || delivered[c] ||
		       (c % 2 && (requester[c] != owner[1] || !callable[1] || !registered[1])))
	     })
}

active proctype interrupter() {
	bool nmi = true, mine, done;
	byte count, retired, who, got;
	short old;

end:	do
	:: atomic { count < NMIS -> in_nmi = true; count++ };
	   request(1, true);
	   in_nmi = false
	od
}

active proctype canceller() {
end:	registered[1] = false;
	callable[1] = false;
#ifndef NO_RCU_WAIT
	rcu_readers == 0;
#endif
#ifndef NO_CLEARING
	state = state & ~(PENDING(1) | SERVED(1));
#endif
#ifndef NO_SRCU_WAIT
	srcu_readers == 0;
#endif
	atomic { owner[1]++; callable[1] = true };
	registered[1] = true
}
