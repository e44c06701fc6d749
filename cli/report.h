/* lanetop report, and lanetop export, which is a report in another program's format. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include "cli/options/options.h"

int command_report(struct options *options, struct error *error);
int command_export(struct options *options, struct error *error);

#endif
