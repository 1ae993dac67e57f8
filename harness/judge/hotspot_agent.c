// SPDX-License-Identifier: GPL-2.0
/*
 * java -agentpath:hotspot_agent.so=FILE: write HotSpot's own account of its frames, for the judge.
 *
 * Each line has the time, the address and the size of a piece of generated code, the size of its
 * frame, and its name. The agent changes no code. It finds the JVM's structures in the tables
 * that the JVM exports for debuggers.
 */
#include <dlfcn.h>
#include <err.h>
#include <jvmti.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#define AT(type, address)	(*(type *)(address))
#define EXPORTED(name)		AT(uintptr_t, dlsym(RTLD_DEFAULT, "gHotSpotVM" name))

static uintptr_t heaps, length, data, memory, segment_map, segment_shift, low, high;
static uintptr_t block_size, frame_size, blob_name;
static FILE *account;

/* The offset of a field, or the address of a static one. */
static uintptr_t field(const char *type, const char *name)
{
	for (uintptr_t entry = EXPORTED("Structs");; entry += EXPORTED("StructEntryArrayStride")) {
		const char *its_type = AT(char *, entry + EXPORTED("StructEntryTypeNameOffset"));

		if (!its_type)
			errx(1, "the JVM does not describe %s::%s", type, name);
		if (!strcmp(its_type, type) &&
		    !strcmp(AT(char *, entry + EXPORTED("StructEntryFieldNameOffset")), name))
			return AT(uintptr_t, entry + EXPORTED("StructEntryAddressOffset")) ?:
			       AT(uintptr_t, entry + EXPORTED("StructEntryOffsetOffset"));
	}
}

static uintptr_t size_of(const char *type)
{
	for (uintptr_t entry = EXPORTED("Types");; entry += EXPORTED("TypeEntryArrayStride")) {
		const char *name = AT(char *, entry + EXPORTED("TypeEntryTypeNameOffset"));

		if (!name)
			errx(1, "the JVM does not describe %s", type);
		if (!strcmp(name, type))
			return AT(uintptr_t, entry + EXPORTED("TypeEntrySizeOffset"));
	}
}

/* A code heap has a byte for each segment, which leads back to the first segment of its block. */
static uintptr_t blob_at(uintptr_t address)
{
	uintptr_t list = AT(uintptr_t, heaps);

	for (int i = 0; i < AT(int, list + length); i++) {
		uintptr_t heap = AT(uintptr_t *, list + data)[i], segment;
		uintptr_t start = AT(uintptr_t, heap + memory + low);
		const uint8_t *hops = AT(uint8_t *, heap + segment_map + low);
		int shift = AT(int, heap + segment_shift);

		if (address < start || address >= AT(uintptr_t, heap + memory + high))
			continue;
		segment = (address - start) >> shift;
		for (; hops[segment]; segment -= hops[segment]) {
			if (hops[segment] == 0xff)
				return 0;
		}
		return start + (segment << shift) + block_size;
	}
	return 0;
}

static void describe(const void *code, jint size)
{
	uintptr_t blob = blob_at((uintptr_t)code);
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	if (blob)
		fprintf(account, "%llu %p %d %d %s\n", now.tv_sec * 1000000000ULL + now.tv_nsec,
			code, size, 8 * AT(int16_t, blob + frame_size),
			AT(char *, blob + blob_name));
}

static void compiled(jvmtiEnv *jvmti, jmethodID method, jint size, const void *code, jint map_size,
		     const jvmtiAddrLocationMap *map, const void *info)
{
	describe(code, size);
}

static void generated(jvmtiEnv *jvmti, const char *name, const void *code, jint size)
{
	describe(code, size);
}

static void started(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
	(*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
	(*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_COMPILED_METHOD_LOAD);
}

/* A stack copy ends at a page that was never used, and the frame that starts the JVM has one. */
static void fill_stack(void)
{
	const size_t copied = 64 * 1024;
	pthread_attr_t attr;
	void *stack;
	size_t size;

	if (pthread_getattr_np(pthread_self(), &attr) ||
	    pthread_attr_getstack(&attr, &stack, &size) ||
	    madvise(stack + size - copied, copied, MADV_POPULATE_READ))
		errx(1, "cannot map the unused pages of the stack");
	pthread_attr_destroy(&attr);
}

JNIEXPORT jint Agent_OnLoad(JavaVM *vm, char *path, void *reserved)
{
	static const jvmtiEvent events[] = {
		JVMTI_EVENT_VM_INIT, JVMTI_EVENT_DYNAMIC_CODE_GENERATED,
		JVMTI_EVENT_COMPILED_METHOD_LOAD,
	};
	jvmtiCapabilities wanted = { .can_generate_compiled_method_load_events = 1 };
	jvmtiEventCallbacks callbacks = {
		.VMInit = started, .DynamicCodeGenerated = generated,
		.CompiledMethodLoad = compiled,
	};
	jvmtiEnv *jvmti;
	int failed;

	fill_stack();
	heaps = field("CodeCache", "_heaps");
	length = field("GrowableArrayBase", "_len");
	data = field("GrowableArray<int>", "_data");
	memory = field("CodeHeap", "_memory");
	segment_map = field("CodeHeap", "_segmap");
	segment_shift = field("CodeHeap", "_log2_segment_size");
	low = field("VirtualSpace", "_low");
	high = field("VirtualSpace", "_high");
	frame_size = field("CodeBlob", "_frame_size");
	blob_name = field("CodeBlob", "_name");
	block_size = size_of("HeapBlock");

	account = fopen(path, "ae");
	if (!account)
		err(1, "%s", path);
	setlinebuf(account);
	failed = (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_0) ||
		 (*jvmti)->AddCapabilities(jvmti, &wanted) ||
		 (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof(callbacks));
	for (size_t i = 0; !failed && i < sizeof(events) / sizeof(*events); i++)
		failed = (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, events[i], NULL);
	return failed;
}
