/* Lists the events that this machine has names for. [one thread at a time] */
#pragma once

typedef void event_name_visitor(void *user, const char *name, const char *description);
/* Visits every event except the tracepoints, whether or not it can be opened. */
void event_name_list(event_name_visitor *visit, void *user);
