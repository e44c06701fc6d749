/*
 * Nothing can be copied or timed precisely inside a pass, so a snapshot runs each pass in pieces.
 * The first piece begins as the program said, and each later one loads what the one before stored.
 */
#pragma once

#include "capture.h"

struct split_pass {
	struct pass pass;
	enum command_id begun_with;
	const VkRenderingInfo *later_rendering;
};

/* Begins the first piece. If the pass cannot be split, records nothing and returns false. */
bool splitting_begin(const struct recorder *recorder, struct split_pass *split);
void splitting_suspend(const struct recorder *recorder, const struct split_pass *split);
void splitting_resume(const struct recorder *recorder, const struct split_pass *split);
