/* Puts the rows of a comparison of call trees in the order of a tree. */
#pragma once

#include "views/diff/row.h"

/* The rows must come largest first. Afterwards each row is followed by its descendants. */
void diff_order_as_tree(struct table *table);
