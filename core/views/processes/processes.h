/* The view processes: the processes ranked by their CPU time, as top shows them. */
#pragma once

#include "views/processes/process_row.h"
#include "views/views.h"

/* This view is only for the screen. It adds the history, and has a `command` in every row. */
extern const struct view view_process_table;
