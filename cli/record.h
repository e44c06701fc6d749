/* lanetop record: writes a recording, and shows no views. */
#pragma once

#include "cli/options/options.h"

int command_record(struct options *options, struct error *error);
