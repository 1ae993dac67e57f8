// SPDX-License-Identifier: GPL-2.0
/*
 * KVM runs task work before it enters a guest, without returning to user mode.
 * This test is a separate program because, in a virtual machine, it needs
 * nested virtualization.
 */
#include <fcntl.h>
#include <linux/kvm.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "variants.h"

PERF_FIXTURE(kvm);

/* Create a vCPU whose KVM_RUN handles three exits in the kernel and returns on the fourth. */
static int make_vcpu(int kvm)
{
	static const unsigned char code[] = {
		0x0f, 0xa2, 0x0f, 0xa2, 0x0f, 0xa2,	/* cpuid */
		0xf4, 0xeb, 0xf7,			/* hlt, and again */
	};
	char *memory = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct kvm_userspace_memory_region region = {
		.guest_phys_addr = 0xfffff000,
		.memory_size = PAGE,
		.userspace_addr = (uintptr_t)memory,
	};
	int vm = ioctl(kvm, KVM_CREATE_VM, 0);

	/* At the reset vector. */
	memcpy(memory + 0xff0, code, sizeof(code));
	if (ioctl(vm, KVM_SET_USER_MEMORY_REGION, &region))
		fail("cannot make a virtual machine");
	return ioctl(vm, KVM_CREATE_VCPU, 0);
}

TEST_F(kvm, vcpu_runs_task_work_in_the_kernel)
{
	int kvm = open("/dev/kvm", O_RDWR), vcpu;
	unsigned int i;
	struct stack first;

	if (kvm < 0)
		SKIP(return, "needs KVM");
	vcpu = make_vcpu(kvm);
	RECORD(&self->r, { { "kvm/kvm_cpuid" } }, ONE_TASK);
	ASSERT_EQ(0, SYSCALL_AT(10, SYS_ioctl, vcpu, KVM_RUN));
	first = *noted;
	ASSERT_EQ(0, SYSCALL_AT(20, SYS_ioctl, vcpu, KVM_RUN));
	STOP(&self->r);

	ASSERT_EQ(6, self->r.nr_samples);
	for (i = 0; i < 3; i++) {
		EXPECT_TRUE(check_frames(self->r.samples[i].stack, 1, &first));
		EXPECT_TRUE(whole(self->r.samples[3 + i].stack));
	}
	/* The record is written before the guest is entered again. */
	EXPECT_EQ(0, self->r.samples[2].cookie);
	EXPECT_EQ(2, self->r.nr_records);
}

TEST_HARNESS_MAIN
