/*
 * Evaluates arithmetic over named values. The syntax is described at `evaluate` in
 * lanetop/counts.h.
 */
#pragma once

double formula_evaluate(const char *formula, double (*value)(void *user, const char *name),
			void *user);
