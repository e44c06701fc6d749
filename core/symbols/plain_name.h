/* Reduces a function's demangled name to its scopes and its own name. [any thread] */
#pragma once

struct plain_name {
	char text[512];
};

/*
 * Leaves out the return type, and everything from the first template or call arguments on. "void
 * ns::run<int>(int)" gives "ns::run", and Rust's "<a::Type>::run" gives "a::Type>::run".
 */
void plain_name_of(const char *readable, struct plain_name *name);
