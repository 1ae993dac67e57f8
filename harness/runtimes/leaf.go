// SPDX-License-Identifier: GPL-2.0

// Go gives a leaf function no frame, so a walk by frame pointers skips its caller.
package main

var sink uint64

//go:noinline
func leaf(x uint64) uint64 {
	for i := 0; i < 200; i++ {
		x = x*6364136223846793005 + 1
	}
	return x
}

//go:noinline
func inner(x uint64) uint64 { return leaf(x) + 1 }

//go:noinline
func outer(x uint64) uint64 { return inner(x) + 1 }

func main() {
	for {
		sink = outer(sink)
	}
}
