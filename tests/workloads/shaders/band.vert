#version 450
layout(location = 0) in vec2 position;
layout(location = 0) out vec2 at;
layout(binding = 0) uniform Band { float height; layout(row_major) mat2 turn; } band;
layout(push_constant) uniform Pushed { vec4 tint; float shift; } pushed;
void main() { at = position; gl_Position = vec4(band.turn * vec2(position.x, position.y * band.height + pushed.shift), 0, 1); }
