// SPDX-License-Identifier: GPL-2.0
/* The C half of the cgo program. */
#include "_cgo_export.h"
#include "../spin.h"

unsigned long c_outer(unsigned long x)
{
	return callback(spin(x, 50000)) + 1;
}
