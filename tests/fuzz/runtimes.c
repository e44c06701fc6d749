/*
 * Fuzzes the readers of managed runtimes, which read this process's own memory. Each two bytes of
 * an input become one word of that memory: a number, a pointer into it, or a text that a reader
 * expects.
 */
#include "runtimes/runtimes.h"
#include "runtimes/hotspot/frames.h"
#include "runtimes/hotspot/locks.h"
#include "runtimes/hotspot/pauses.h"
#include "tests/fuzz/fuzz.h"

#define WORDS 2048
#define STACK_WORDS 128
#define ADDRESS(place) ((uint64_t)(uintptr_t)(place))

static uint64_t memory[2 * WORDS] __attribute__((aligned(4096)));

static void fill(const uint8_t *data, size_t size_bytes)
{
	static const char texts[][sizeof(uint64_t) + 1] = {
		"code",     "str", "xdebugpy", "nmethod",
		"Interpre", "ter", "a\nb/c",   "\x48\x83\xc4\x10\x5d\xc3"
	};
	memset(memory, 0, sizeof(memory));
	for (size_t i = 0; i < MIN(size_bytes / 2, WORDS); i++) {
		uint64_t value = (uint64_t)(data[2 * i] | data[2 * i + 1] << 8) >> 3;
		uint64_t text;
		memcpy(&text, texts[value % COUNT_OF(texts)], sizeof(text));
		const uint64_t forms[] = { value,
					   ADDRESS(&memory[value % WORDS]),
					   ADDRESS(&memory[value % WORDS]) + 1,
					   value << 32,
					   text,
					   (value & 0xff) * 0x0101010101010101,
					   value % 64 << 32 | value / 64,
					   -value };
		memory[i] = forms[data[2 * i] % COUNT_OF(forms)];
	}
}

static void add_symbol(struct symbols *symbols, const char *name, const void *place)
{
	symbols_add(symbols, ADDRESS(place), ADDRESS(place) + 1, name, strlen(name), false);
}

static void add_v8_symbols(struct symbols *symbols, uint8_t choice)
{
	static struct {
		const char *name;
		int32_t value;
	} constants[] = { { "_ZN7Version6major_E", 0 },
			  { "v8dbg_TaggedSize", 8 },
			  { "v8dbg_class_Map__instance_type__", 12 },
			  { "v8dbg_type_JSFunction__", 200 },
			  { "v8dbg_type_SharedFunctionInfo__", 130 },
			  { "v8dbg_type_Script__", 131 },
			  { "v8dbg_type_ScopeInfo__", 132 },
			  { "v8dbg_type_Code__", 133 },
			  { "v8dbg_class_JSFunction__shared__", 24 },
			  { "v8dbg_class_SharedFunctionInfo__name_or_scope_info__", 16 },
			  { "v8dbg_class_SharedFunctionInfo__script", 32 },
			  { "v8dbg_class_SharedFunctionInfo__length__", 40 },
			  { "v8dbg_class_Script__name__", 16 },
			  { "v8dbg_class_Script__source__", 8 },
			  { "v8dbg_class_Script__line_ends__", 56 },
			  { "v8dbg_scopeinfo_idx_ncontextlocals", 2 },
			  { "v8dbg_scopeinfo_idx_first_vars", 3 } };
	constants[0].value = 10 + choice % 5;
	for (size_t i = 0; i < COUNT_OF(constants); i++)
		add_symbol(symbols, constants[i].name, &constants[i].value);
}

static void add_other_symbols(struct symbols *symbols, uint8_t choice)
{
	static const char *const tables[] = { "Structs",
					      "StructEntryArrayStride",
					      "StructEntryFieldNameOffset",
					      "StructEntryOffsetOffset",
					      "Types",
					      "TypeEntryArrayStride",
					      "TypeEntrySizeOffset" };
	static uint32_t version;
	version = 0x03080000 + (choice % 8U << 16);
	add_symbol(symbols, "Py_Version", &version);
	add_symbol(symbols, "_PyRuntime", memory);
	static uint64_t art_list[7] = { 1, 0, ADDRESS(memory), 0, UINT64_C(56) << 32 };
	memcpy(&art_list[3], choice % 2 ? "Android1" : "Android2", sizeof(*art_list));
	add_symbol(symbols, "__dex_debug_descriptor", art_list);
	add_symbol(symbols, "__jit_debug_descriptor", art_list);
	memcpy(&memory[WORDS / 2], choice % 4 / 2 ? "dex\n035" : "cdex001", sizeof(*memory));
	for (size_t i = 0; i < COUNT_OF(tables); i++) {
		char name[64];
		snprintf(name, sizeof(name), "gHotSpotVM%s", tables[i]);
		add_symbol(symbols, name, &memory[i]);
	}
}

static void read_through_interface(struct managed_functions *functions,
				   const struct runtime_type *type, uint8_t choice,
				   const struct thread_copy *thread)
{
	SCOPED(symbols_free) struct symbols symbols = { 0 };
	struct runtimes *runtimes = runtimes_new(functions);
	struct runtime_entry *entry = runtimes_add(runtimes, type, getpid());
	add_v8_symbols(&symbols, choice);
	add_other_symbols(&symbols, choice);
	bool is_open = !runtime_use(entry, (struct runtime_symbols){ &symbols, 0 });
	for (int round = 0; is_open && round < 2; round++) {
		SCOPED_FREE struct observation *seen = runtimes_observe(runtimes, getpid(), thread);
		struct runtime_step step = { thread->arch,
					     thread->memory,
					     seen,
					     .is_generated = type == &runtime_art,
					     .bytecode = round ? memory[1] : 0,
					     .registers = *thread->registers };
		if (type->step)
			runtime_take_step(entry, &step);
	}
	runtimes_remove(entry);
	runtimes_free(runtimes);
}

/* No input would spell out a JVM's tables, so the members get places here. */
static void read_jvm(struct managed_functions *functions, uint8_t choice,
		     const struct thread_copy *thread)
{
	struct vm_layout layout = {
		.heap_block_bytes = 8, 16, 32, 16, 16, .version = 8 + choice % 18
	};
	size_t number = 0;
#define PLACE(member, is_needed, names)                                                       \
	layout.member = (struct vm_field){ number % 12 * 8,                                   \
					   (is_needed) || choice >> number % 8 & 1 ? 8 : 0 }; \
	number++;
	VM_FIELDS(PLACE)
	layout.counters = layout.thread_list = (struct vm_field){ ADDRESS(&memory[1]), 8 };
	layout.counters_end = layout.java_heap = (struct vm_field){ ADDRESS(&memory[2]), 8 };
	struct runtime runtime = { .pid = getpid(), remote_new(getpid()), functions };
	struct vm_code code = { &runtime, &layout,
				.blobs = { 1,
					   { { { ADDRESS(memory), ADDRESS(&memory[WORDS]) },
					       ADDRESS(&memory[STACK_WORDS]),
					       7 } } } };
	struct runtime_step step = { thread->arch, thread->memory, .interrupted = true,
				     .registers = *thread->registers };
	for (int i = 0; i < 16 && vm_step(&code, &step) == 0; i++)
		step.count = step.interrupted = 0;
	struct vm_locks locks = { .objects.has_short_references = choice & 1 };
	struct vm_pauses pauses = { 0 };
	vm_lock_waited_for(runtime.remote, &layout, &locks, 1);
	for (int i = 0; i < 2 && vm_pauses_open(runtime.remote, &layout, &pauses); i++)
		vm_pauses_poll(&runtime, &layout, &pauses);
	vm_locks_free(&locks);
	blobs_free(&code.blobs);
	vm_methods_free(&code.methods);
	VEC_FREE(&runtime.pauses);
	free(runtime.remote);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes)
{
	const struct runtime_type *types[] = { &runtime_cpython, &runtime_v8, &runtime_hotspot,
					       &runtime_art, NULL };
	if (size_bytes < 2)
		return 0;
	fill(data + 2, size_bytes - 2);
	struct registers registers = { memory[0], .known = UINT32_MAX };
	memcpy(registers.values, memory, sizeof(registers.values));
	registers.values[arch_native.sp] = ADDRESS(memory);
	struct thread_copy thread = { getpid(),
				      &arch_native,
				      &registers,
				      { ADDRESS(memory), (const uint8_t *)memory,
					STACK_WORDS * sizeof(uint64_t) },
				      true };
	struct managed_functions *functions = managed_functions_new();
	const struct runtime_type *type = types[data[0] % COUNT_OF(types)];
	if (type)
		read_through_interface(functions, type, data[1], &thread);
	else
		read_jvm(functions, data[1], &thread);
	managed_functions_free(functions);
	return 0;
}
