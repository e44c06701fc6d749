/*
 * An Android app may read few files in /sys and /proc. A lanetop that runs as an app therefore asks
 * the lanetop that started it, which runs as the shell's user. [any thread]
 */
#pragma once

#include <lanetop/android.h>

#include "base/process/home.h"

/* This environment variable holds the descriptor of the socket between the two. */
#define SHELL_FILES_VARIABLE OWN_VARIABLE "SHELL_FILES"

/* Answers the requests from a socket of type SOCK_SEQPACKET, on a new thread, until it closes. */
void shell_files_serve(int fd);
/* This is `ask_shell` of lanetop/android.h. */
int32_t shell_files_ask(uint32_t request, const char *path, char *text, uint32_t text_bytes);
