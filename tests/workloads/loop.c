/* On arm64, runs 20 million instructions and three more. Built with -nostdlib. */
#ifdef __aarch64__
__asm__(".globl _start; _start: ldr x0, =10000000; 0: subs x0, x0, 1; b.ne 0b; mov x8, 94; svc 0");
#endif
