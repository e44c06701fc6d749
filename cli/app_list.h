/* The apps of an Android device that can be profiled without root. */
#pragma once

#include "cli/options/options.h"

enum app_kind {
	APP_CLOSED,
	APP_UNKNOWN, /* Android 12 and older cannot say whether it is profileable */
	APP_PROFILEABLE,
	APP_DEBUGGABLE
};

enum app_kind app_kind_of(const char *package);
/*
 * If a run on Android has no target, this lists the apps. On a terminal the user may pick one. It
 * returns that package, which the caller frees, or NULL.
 */
char *app_list_offer(const struct options *options);
