/* SPDX-License-Identifier: GPL-2.0 */
/* The type information that a BPF program needs for global functions, timers and kfuncs. */
#ifndef BTF_H
#define BTF_H

#include <linux/bpf.h>
#include <linux/btf.h>
#include <stddef.h>
#include <string.h>
#include <unistd.h>

#include "../kselftest.h"
#include "util.h"

#define KERNEL_BTF	"/sys/kernel/btf/vmlinux"

enum {
	TYPE_INT = 1,
	TYPE_PROTOTYPE,
	TYPE_GLOBAL_FUNCTION,
	TYPE_STATIC_FUNCTION,
	TYPE_TIMER,
	TYPE_MAP_VALUE,
};

/* Returns the file descriptor of those types. All but the timer have the same name. */
static inline int load_types(void)
{
	enum { NAME = 1, TIMER_NAME = 3 };
	static const struct blob {
		struct btf_header	header;
		uint32_t		types[22];
		char			names[16];
	} blob = {
		.header = {
			.magic = BTF_MAGIC, .version = BTF_VERSION, .hdr_len = sizeof(blob.header),
			.type_len = sizeof(blob.types), .str_off = sizeof(blob.types),
			.str_len = sizeof(blob.names),
		},
		.types = {
			NAME, BTF_KIND_INT << 24, 4, BTF_INT_SIGNED << 24 | 32,
			0, BTF_KIND_FUNC_PROTO << 24, TYPE_INT,
			NAME, BTF_KIND_FUNC << 24 | BTF_FUNC_GLOBAL, TYPE_PROTOTYPE,
			NAME, BTF_KIND_FUNC << 24 | BTF_FUNC_STATIC, TYPE_PROTOTYPE,
			TIMER_NAME, BTF_KIND_STRUCT << 24, sizeof(struct bpf_timer),
			NAME, BTF_KIND_STRUCT << 24 | 1, sizeof(struct bpf_timer),
			NAME, TYPE_TIMER, 0,
		},
		.names = "\0x\0bpf_timer",
	};
	union bpf_attr attr;
	int fd;

	memset(&attr, 0, sizeof(attr));
	attr.btf = (uintptr_t)&blob;
	attr.btf_size = sizeof(blob);
	fd = syscall(SYS_bpf, BPF_BTF_LOAD, &attr, sizeof(attr));
	if (fd < 0)
		fail("cannot load the types");
	return fd;
}

/* An array whose one value is a timer. @btf is from load_types(). */
static inline int new_timer_map(int btf)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.map_type = BPF_MAP_TYPE_ARRAY;
	attr.key_size = 4;
	attr.value_size = sizeof(struct bpf_timer);
	attr.max_entries = 1;
	attr.btf_fd = btf;
	attr.btf_key_type_id = TYPE_INT;
	attr.btf_value_type_id = TYPE_MAP_VALUE;
	return syscall(SYS_bpf, BPF_MAP_CREATE, &attr, sizeof(attr));
}

/* The bytes that follow @type before the next one. */
static inline size_t size_after(const struct btf_type *type)
{
	static const struct {
		uint8_t once, for_each_member;
	} sizes[32] = {
		[BTF_KIND_INT]		= { sizeof(uint32_t) },
		[BTF_KIND_ARRAY]	= { sizeof(struct btf_array) },
		[BTF_KIND_VAR]		= { sizeof(struct btf_var) },
		[BTF_KIND_DECL_TAG]	= { sizeof(struct btf_decl_tag) },
		[BTF_KIND_STRUCT]	= { 0, sizeof(struct btf_member) },
		[BTF_KIND_UNION]	= { 0, sizeof(struct btf_member) },
		[BTF_KIND_ENUM]		= { 0, sizeof(struct btf_enum) },
		[BTF_KIND_ENUM64]	= { 0, sizeof(struct btf_enum64) },
		[BTF_KIND_FUNC_PROTO]	= { 0, sizeof(struct btf_param) },
		[BTF_KIND_DATASEC]	= { 0, sizeof(struct btf_var_secinfo) },
	};
	unsigned int kind = BTF_INFO_KIND(type->info);

	return sizes[kind].once + sizes[kind].for_each_member * BTF_INFO_VLEN(type->info);
}

static inline int kernel_function_id(const char *name)
{
	const struct btf_header *header = (void *)read_file(KERNEL_BTF, NULL);
	const char *data = (char *)header + header->hdr_len, *names = data + header->str_off;
	const char *at = data + header->type_off, *end = at + header->type_len;

	for (int id = 1; at < end; id++) {
		const struct btf_type *type = (void *)at;

		if (BTF_INFO_KIND(type->info) == BTF_KIND_FUNC &&
		    !strcmp(names + type->name_off, name))
			return id;
		at += sizeof(*type) + size_after(type);
	}
	fail("the kernel has no function %s", name);
}

#endif /* BTF_H */
