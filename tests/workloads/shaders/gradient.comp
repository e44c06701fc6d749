#version 450
layout(binding = 3, rgba8) uniform writeonly image2D computed;
void main() { imageStore(computed, ivec2(gl_GlobalInvocationID), vec4(gl_GlobalInvocationID.xy * 16, 64, 0) / 255); }
