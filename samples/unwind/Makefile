# SPDX-License-Identifier: GPL-2.0

obj-$(CONFIG_SAMPLE_UNWIND) += whocalls.o
