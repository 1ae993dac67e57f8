/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CHAIN_H
#define CHAIN_H

#define CHAIN_DEPTH	1300
#define CHAIN_STRIDE	32

#ifndef __ASSEMBLER__
extern const char chain_fp[], chain_no_fp[];

/* Call @leaf through @depth different functions of one of the two chains. */
static inline long run_chain(const char *chain, unsigned int depth, long (*leaf)(void))
{
	return ((long (*)(long (*)(void)))(chain + (CHAIN_DEPTH - depth) * CHAIN_STRIDE))(leaf);
}
#endif

#endif /* CHAIN_H */
