/* The commands, one file each, and what they share. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "cli/options/options.h"
#include "recording/writer.h"

int command_live(struct options *options, struct error *error);
int command_record(struct options *options, struct error *error);
int command_view(struct options *options, struct error *error);
int command_report(struct options *options, struct error *error);
int command_export(struct options *options, struct error *error);
int command_diff(struct options *options, struct error *error);
int command_list(struct options *options, struct error *error);
int command_config(struct options *options, struct error *error);
int command_doctor(struct options *options, struct error *error);
/* Runs the options' command for the app that they name, here or as that app. */
int command_for_app(struct options *options, char *const *arguments, struct error *error);
void print_help(const struct command *command);

/* load.c: these show progress. The input is the recording that -i or the operand names. */
int load_recording(const struct options *options, const char *path, struct store **out,
		   struct error *error);
int load_input(const struct options *options, struct store **out, struct error *error);
const char *input_path(const struct options *options);

/* One line on stderr. Whatever it holds stays text. */
void warn(const char *text);

#endif
