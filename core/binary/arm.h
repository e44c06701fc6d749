/* The few instructions of arm64, ARM and Thumb that unwinding and naming need. */
#ifndef BINARY_ARM_H
#define BINARY_ARM_H

#include "binary/arch.h"

#define ARM_STUB_BYTES 16 /* enough to tell where it jumps */

/* `code` is CALL_BYTES long. A direct call's target is the return address plus *distance. */
enum call_kind arm64_call_before(const uint8_t *code, int32_t *distance);
enum call_kind arm_call_before(const uint8_t *code, uint64_t return_address, int32_t *distance);
/* Where a stub that starts at `address` reads its target; 0 if none starts there. */
uint64_t arm64_stub_slot(const uint8_t *code, uint64_t address);
uint64_t arm_stub_slot(const uint8_t *code, uint64_t address);
/* In any of the three sets, by the four bytes before `end`. */
bool arm_ends_in_system_call(const uint8_t *end);
/* By two instructions. */
bool arm64_returns_from_signal(const uint32_t *code);

#endif
