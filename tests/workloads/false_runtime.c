/* Exports the symbols of a managed runtime, with contents that lanetop must not believe. */
#include <stddef.h>
#include <stdint.h>

#define WORDS 4096

#if defined(STARTING_JVM)
uint64_t gHotSpotVMStructs;
#elif defined(NEW_V8)
int v8dbg_off_fp_function = -16;
int major_version __asm__("_ZN2v88internal7Version6major_E") = 99;
#else
volatile uint64_t runtime[WORDS] __asm__("_PyRuntime");
#endif
#if defined(NEW_PYTHON)
const unsigned long Py_Version = 0x036300f0;
#elif defined(CHANGING_PYTHON)
const unsigned long Py_Version = 0x030c00f0;
#endif

static volatile uint64_t state = 1;

/* Every word of the false runtime points somewhere into it, so that all its lists are loops. */
__attribute__((noinline)) void interpret(void) __asm__("_PyEval_EvalFrameDefault");
void interpret(void)
{
	for (size_t i = 0; i < WORDS; i++) {
		state = state * 6364136223846793005 + 1;
#if defined(CHANGING_PYTHON)
		runtime[i] = (uintptr_t)&runtime[(state >> 33) % (WORDS / 2)];
#endif
	}
}

__attribute__((noinline)) void work(void)
{
	while (state)
		interpret();
}

int main(void)
{
	work();
	return (int)state;
}
