# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# In the guest: a process whose threads hang.

# start_threads COUNT: two thirds wait for a lock, and the others sleep. This sets pid.
start_threads() {
	read -r pid < <(exec /usr/bin/python3 -uc 'import _thread, os, signal, sys, time
_thread.stack_size(65536)
lock = _thread.allocate_lock()
lock.acquire()
for n in range(int(sys.argv[1])):
    _thread.start_new_thread(*((lock.acquire, ()) if n % 3 else (time.sleep, (1e6,))))
    time.sleep(0.002)
time.sleep(1)
print(os.getpid())
signal.pause()' "$1")
	sleep 0.5
}
