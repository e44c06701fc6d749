#version 450
layout(location = 0) in vec2 at;
layout(location = 0) out vec4 colour;
layout(push_constant) uniform Pushed { vec4 tint; } pushed;
void main() {
    float x = at.x;
    for (int i = 0; i < 3000; i++)
        x = sin(x + at.y) * 3.0;
    colour = pushed.tint + step(4.0, x);
}
