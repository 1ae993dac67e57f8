# SPDX-License-Identifier: GPL-2.0

obj-y += derive.o effect.o graph.o layout.o outermost.o search.o solve.o text.o
