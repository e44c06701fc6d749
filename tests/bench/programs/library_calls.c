/* Keeps many parts of the C library busy in two threads, until it is stopped. */
#include <math.h>
#include <pthread.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LINES 2000
#define LINE_BYTES 48

static int compare(const void *a, const void *b)
{
	return strcmp(a, b);
}

static void *work(void *unused)
{
	regex_t pattern;
	if (regcomp(&pattern, "^[0-9]+ -?0\\.[0-4]", REG_EXTENDED | REG_NOSUB) != 0)
		exit(1);
	for (volatile double total = 0;;) {
		char(*lines)[LINE_BYTES] = calloc(LINES, LINE_BYTES);
		char *copy = malloc(LINES * sizeof(*lines));
		if (!lines || !copy)
			exit(1);
		for (int i = 0; i < LINES; i++)
			snprintf(lines[i], LINE_BYTES, "%d %f", i * 7919 % LINES, sin(i));
		qsort(lines, LINES, LINE_BYTES, compare);
		for (int i = 0; i < LINES; i++) {
			memset(copy, 0, (size_t)i * 4);
			memcpy(copy, lines, (size_t)(i + 1) * LINE_BYTES);
			total += regexec(&pattern, copy, 0, NULL, 0) + strtod(lines[i], NULL);
		}
		free(lines);
		free(copy);
	}
	return unused;
}

int main(void)
{
	pthread_t thread;
	if (pthread_create(&thread, NULL, work, NULL) != 0)
		return 1;
	work(NULL);
}
