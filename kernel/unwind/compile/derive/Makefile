# SPDX-License-Identifier: GPL-2.0

obj-y += derive.o effect.o
