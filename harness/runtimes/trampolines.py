# SPDX-License-Identifier: GPL-2.0
"""With -X perf, each function is called through a trampoline in anonymous memory."""


def leaf(x):
    for _ in range(100):
        x = (x * 31 + 1) % 65521
    return x


def inner(x):
    return sorted(range(x, x + 10), key=leaf)[0]


def outer(x):
    return inner(x) + 1


open("ready", "w").close()
while True:
    outer(1)
