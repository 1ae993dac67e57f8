# SPDX-License-Identifier: GPL-2.0

obj-y += conclude.o follow.o on_demand.o read.o scan.o
