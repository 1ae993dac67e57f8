// SPDX-License-Identifier: GPL-2.0

// Go calls C, which runs on another stack and calls back into Go.
package main

// #cgo CFLAGS: -O2 -fomit-frame-pointer
// unsigned long c_outer(unsigned long x);
import "C"

var sink C.ulong

//go:noinline
func goLeaf(x C.ulong) C.ulong {
	for i := 0; i < 50000; i++ {
		x = x*6364136223846793005 + 1
	}
	return x
}

//export callback
//go:noinline
func callback(x C.ulong) C.ulong { return goLeaf(x) + 1 }

//go:noinline
func goOuter(x C.ulong) C.ulong { return C.c_outer(x) + 1 }

func main() {
	for {
		sink = goOuter(sink)
	}
}
