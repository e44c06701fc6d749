/* The commands that print from recordings: report, export and diff. */
#pragma once

#include "cli/options/options.h"

int command_report(struct options *options, struct error *error);
int command_export(struct options *options, struct error *error);
int command_diff(struct options *options, struct error *error);
