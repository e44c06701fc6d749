/* lanetop doctor: tries each source of data, and says how to allow the ones that are refused. */
#ifndef CLI_DOCTOR_H
#define CLI_DOCTOR_H

#include "cli/options/options.h"

int command_doctor(struct options *options, struct error *error);

#endif
