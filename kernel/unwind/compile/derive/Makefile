# SPDX-License-Identifier: GPL-2.0

obj-y += effect.o
obj-$(CONFIG_UNWIND_USER_DERIVED_TABLES) += derive.o graph.o layout.o outermost.o
obj-$(CONFIG_UNWIND_USER_DERIVED_TABLES) += search.o solve.o text.o
