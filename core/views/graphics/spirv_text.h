/* Turns SPIR-V into readable text, with Khronos's tools. It runs programs, so hold no lock. */
#pragma once

#include "base/util.h"

#define NOTE_NO_SPIRV_TOOLS \
	"Vulkan's shaders are binary; install spirv-cross or spirv-tools to read them."

/*
 * Returns GLSL from SPIRV-Cross, or else assembly from SPIRV-Tools, or else NULL. The text lasts
 * until lanetop ends.
 */
const char *spirv_text(const void *code, size_t size_bytes);
