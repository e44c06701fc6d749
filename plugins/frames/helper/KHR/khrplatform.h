/* The types that GL/glcorearb.h needs. Debian ships the real header only with all of Mesa. */
#ifndef HELPER_KHRPLATFORM_H
#define HELPER_KHRPLATFORM_H

#include <stdint.h>

typedef float khronos_float_t;
typedef int8_t khronos_int8_t;
typedef int16_t khronos_int16_t;
typedef int32_t khronos_int32_t;
typedef int64_t khronos_int64_t;
typedef uint8_t khronos_uint8_t;
typedef uint16_t khronos_uint16_t;
typedef uint64_t khronos_uint64_t;
typedef intptr_t khronos_intptr_t;
typedef intptr_t khronos_ssize_t;

#endif
