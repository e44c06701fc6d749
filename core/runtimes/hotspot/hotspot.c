/*
 * HotSpot, the JVM of OpenJDK. Its frames are all on the native stack, and what describes them does
 * not move, so they can be read late. Only the lock that a thread waits for must be read at once.
 */
#include "runtimes/hotspot/frames.h"
#include "runtimes/hotspot/locks.h"
#include "runtimes/hotspot/pauses.h"

struct hotspot {
	struct vm_layout layout;
	struct vm_code code;
	struct vm_locks locks;
	struct vm_pauses pauses;
};

static void close_hotspot(void *state)
{
	struct hotspot *vm = state;
	if (!vm)
		return;
	blobs_free(&vm->code.blobs);
	vm_methods_free(&vm->code.methods);
	vm_locks_free(&vm->locks);
	free(vm);
}

static int open_hotspot(struct runtime *runtime, struct runtime_symbols symbols, struct error *why)
{
	struct hotspot *vm = runtime->state = calloc(1, sizeof(*vm));
	struct remote *remote = runtime->remote;
	int err = vm ? vm_layout_read(runtime, symbols, &vm->layout, why) : -ENOMEM;
	if (err)
		return err;
	vm->code = (struct vm_code){ runtime, &vm->layout,
				     .call_stub_return =
					     vm_read(remote, 0, vm->layout.call_stub_return) };
	/* The JVM lists its first thread only when it has made its heap and its interpreter. */
	if (!blobs_open(remote, &vm->layout, &vm->code.blobs) ||
	    !vm_read(remote, 0, vm->layout.thread_count))
		return -EAGAIN;
	vm->locks.objects = vm_objects_read(remote, &vm->layout);
	runtime->shows_pauses = vm_pauses_open(remote, &vm->layout, &vm->pauses);
	return 0;
}

static void observe(struct runtime *runtime, const struct thread_copy *thread,
		    struct observation *out)
{
	struct hotspot *vm = runtime->state;
	out->lock = vm_lock_waited_for(runtime->remote, &vm->layout, &vm->locks,
				       runtime_inner_tid(runtime, thread->tid));
}

static int step(struct runtime *runtime, struct runtime_step *frame)
{
	return vm_step(&((struct hotspot *)runtime->state)->code, frame);
}

static void poll_pauses(struct runtime *runtime)
{
	struct hotspot *vm = runtime->state;
	if (runtime->shows_pauses)
		vm_pauses_poll(runtime, &vm->layout, &vm->pauses);
}

const struct runtime_type runtime_hotspot = {
	"HotSpot",
	"Java",
	"interpreted, compiled and inlined methods with their lines, and locks with their holders",
	"the JVM does not count them with -XX:-UsePerfData, or for Shenandoah",
	"gHotSpotVMStructs",
	"gHotSpotVM*",
	.prompt = PROMPT_AT_SWITCHES,
	.open = open_hotspot,
	.close = close_hotspot,
	.observe = observe,
	.step = step,
	.poll_pauses = poll_pauses
};
