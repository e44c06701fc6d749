/* lanetop record: writes a recording, and shows no views. */
#ifndef CLI_RECORD_H
#define CLI_RECORD_H

#include "cli/options/options.h"

int command_record(struct options *options, struct error *error);

#endif
