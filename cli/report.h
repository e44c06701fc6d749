/*
 * The commands that print views: report and export, and for a live run --headless and stat.
 */
#pragma once

#include "cli/options/options.h"

/* Prints once at the end of the run, or after each interval. */
int run_headless(struct options *options, struct error *error);
int command_report(struct options *options, struct error *error);
int command_export(struct options *options, struct error *error);
