/*
 * Where a JVM keeps what lanetop reads. The JVM lists its own structs for debuggers, and which
 * members it lists tells more about its layout than its version does.
 */
#pragma once

#include "runtimes/runtime.h"

/* A member of a struct. For a static member, `at` is its address. */
struct vm_field {
	uint64_t at;
	uint8_t size_bytes; /* 0 if this JVM does not have it */
};

/* Each member, whether every JVM must have it, and the names that different versions give it. */
#define VM_FIELDS(X)                                                                             \
	X(major_version, true, "Abstract_VM_Version::_vm_major_version")                         \
	X(one_heap, false, "CodeCache::_heap")                                                   \
	X(heaps, false, "CodeCache::_heaps")                                                     \
	X(array_length, true, "GrowableArrayBase::_len GenericGrowableArray::_len")              \
	X(array_data, true, "GrowableArray<int>::_data")                                         \
	X(heap_memory, true, "CodeHeap::_memory")                                                \
	X(heap_segments, true, "CodeHeap::_segmap")                                              \
	X(heap_segment_bits, true, "CodeHeap::_log2_segment_size")                               \
	X(space_low, true, "VirtualSpace::_low_boundary")                                        \
	X(space_high, true, "VirtualSpace::_high_boundary")                                      \
	X(block_is_used, true, "HeapBlock::Header::_used")                                       \
	X(call_stub_return, true, "StubRoutines::_call_stub_return_address")                     \
	X(blob_name, true, "CodeBlob::_name")                                                    \
	X(blob_bytes, true, "CodeBlob::_size")                                                   \
	X(frame_words, true, "CodeBlob::_frame_size")                                            \
	X(frame_complete, true, "CodeBlob::_frame_complete_offset")                              \
	X(code_begin, false, "CodeBlob::_code_begin")                                            \
	X(code_offset, false, "CodeBlob::_code_offset")                                          \
	X(data_offset, true, "CodeBlob::_data_offset")                                           \
	X(relocation_bytes, false, "CodeBlob::_relocation_size")                                 \
	X(mutable_data, false, "CodeBlob::_mutable_data")                                        \
	X(mutable_bytes, false, "CodeBlob::_mutable_data_size")                                  \
	X(immutable_data, false, "nmethod::_immutable_data")                                     \
	X(immutable_bytes, false, "nmethod::_immutable_data_size")                               \
	X(method, true, "nmethod::_method CompiledMethod::_method")                              \
	X(compile_id, true, "nmethod::_compile_id")                                              \
	X(stub_offset, true, "nmethod::_stub_offset")                                            \
	X(original_pc, true, "nmethod::_orig_pc_offset")                                         \
	X(metadata_offset, false, "nmethod::_metadata_offset")                                   \
	X(scopes_begin, false, "CompiledMethod::_scopes_data_begin")                             \
	X(scopes_offset, false, "nmethod::_scopes_data_offset")                                  \
	X(places_offset, true, "nmethod::_scopes_pcs_offset")                                    \
	X(dependencies_offset, false, "nmethod::_dependencies_offset")                           \
	X(place_pc, true, "PcDesc::_pc_offset")                                                  \
	X(place_scope, true, "PcDesc::_scope_decode_offset")                                     \
	X(const_method, true, "Method::_constMethod")                                            \
	X(constants, true, "ConstMethod::_constants")                                            \
	X(method_flags, true, "ConstMethod::_flags ConstMethod::_flags._flags")                  \
	X(bytecode_bytes, true, "ConstMethod::_code_size")                                       \
	X(name_index, true, "ConstMethod::_name_index")                                          \
	X(pool_holder, true, "ConstantPool::_pool_holder")                                       \
	X(pool_length, true, "ConstantPool::_length")                                            \
	X(file_in_pool, false, "ConstantPool::_source_file_name_index")                          \
	X(file_in_class, false, "InstanceKlass::_source_file_name_index")                        \
	X(class_name, true, "Klass::_name")                                                      \
	X(superclass, false, "Klass::_super")                                                    \
	X(instance_bytes, false, "Klass::_layout_helper")                                        \
	X(symbol_length, true, "Symbol::_length")                                                \
	X(symbol_body, true, "Symbol::_body")                                                    \
	X(thread_count, true, "Threads::_number_of_threads")                                     \
	X(first_thread, false, "Threads::_thread_list")                                          \
	X(next_thread, false, "JavaThread::_next")                                               \
	X(thread_list, false, "ThreadsSMRSupport::_java_thread_list")                            \
	X(list_length, false, "ThreadsList::_length")                                            \
	X(list_threads, false, "ThreadsList::_threads")                                          \
	X(os_thread, false, "JavaThread::_osthread Thread::_osthread")                           \
	X(tid, false, "OSThread::_thread_id")                                                    \
	X(stack_base, false, "JavaThread::_stack_base Thread::_stack_base")                      \
	X(stack_bytes, false, "JavaThread::_stack_size Thread::_stack_size")                     \
	X(thread_object, false, "JavaThread::_threadObj")                                        \
	X(owner_id, false, "JavaThread::_monitor_owner_id")                                      \
	X(pending_monitor, false,                                                                \
	  "JavaThread::_current_pending_monitor Thread::_current_pending_monitor")               \
	X(monitor_object, false, "ObjectMonitor::_object")                                       \
	X(monitor_owner, false, "ObjectMonitor::_owner")                                         \
	X(object_base, false,                                                                    \
	  "CompressedOops::_base CompressedOops::_narrow_oop._base Universe::_narrow_oop._base") \
	X(object_shift, false,                                                                   \
	  "CompressedOops::_shift CompressedOops::_narrow_oop._shift "                           \
	  "Universe::_narrow_oop._shift")                                                        \
	X(class_base, false,                                                                     \
	  "CompressedKlassPointers::_base CompressedKlassPointers::_narrow_klass._base "         \
	  "Universe::_narrow_klass._base")                                                       \
	X(class_shift, false,                                                                    \
	  "CompressedKlassPointers::_shift CompressedKlassPointers::_narrow_klass._shift "       \
	  "Universe::_narrow_klass._shift")                                                      \
	X(java_heap, false, "Universe::_collectedHeap")                                          \
	X(is_collecting, false, "CollectedHeap::_is_gc_active CollectedHeap::_is_stw_gc_active") \
	X(collections, false, "CollectedHeap::_total_collections")                               \
	X(flags, false, "JVMFlag::flags Flag::flags")                                            \
	X(flag_count, false, "JVMFlag::numFlags Flag::numFlags")                                 \
	X(flag_name, false, "JVMFlag::_name Flag::_name")                                        \
	X(flag_value, false, "JVMFlag::_addr Flag::_addr")                                       \
	X(counters, false, "PerfMemory::_start")                                                 \
	X(counters_end, false, "PerfMemory::_top")

struct vm_layout {
#define VM_FIELD_MEMBER(member, is_needed, names) struct vm_field member;
	VM_FIELDS(VM_FIELD_MEMBER)
	/* The sizes of structs. */
	uint64_t heap_block_bytes, pool_bytes, const_method_bytes, place_bytes, flag_bytes;
	int version; /* that of the JDK, such as 8 or 21 */
};

/* Also sets the runtime's version. Gives the errors that runtime_type.open describes. */
int vm_layout_read(struct runtime *runtime, struct runtime_symbols symbols,
		   struct vm_layout *layout, struct error *why);

/*
 * Reads a member of the struct at `base`, or a static member with a `base` of 0. Gives 0 if this
 * JVM lacks the member, or if it cannot be read.
 */
static inline uint64_t vm_read(struct remote *remote, uint64_t base, struct vm_field field)
{
	return field.size_bytes ? remote_number(remote, base + field.at, field.size_bytes) : 0;
}

/* Reads one of the JVM's -XX flags that is on or off. */
bool vm_flag(struct remote *remote, const struct vm_layout *layout, const char *name,
	     bool fallback);
/* Appends the text of a Symbol. Returns false if it does not look like a name. */
bool vm_symbol(struct remote *remote, const struct vm_layout *layout, uint64_t symbol,
	       struct buffer *out);
