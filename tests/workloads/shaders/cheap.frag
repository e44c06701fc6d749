#version 450
layout(location = 0) out vec4 colour;
layout(binding = 1) uniform sampler2D computed;
layout(binding = 2) uniform sampler2D compressed;
layout(push_constant) uniform Pushed { vec4 tint; } pushed;
void main() { colour = pushed.tint + texelFetch(computed, ivec2(0), 0) + texelFetch(compressed, ivec2(0), 0) / 8; }
