/* Reads what lanetop's own trace export adds to the format: thread states, and tracks with roles.
 */
#pragma once

#include "import/chrome/json.h"
#include "import/timeline/chrome_events.h"

/* Set `timeline`, and zero the rest. */
struct own_export {
	struct timeline *timeline;
	bool is_recognised;
	struct map tracks; /* by the made-up tid */
};

/* Takes any event that has its phase, its name and its times. Returns false if it is an ordinary
 * one. */
bool own_export_take(struct own_export *export, struct json value, struct chrome_event *event);
void own_export_free(struct own_export *export);
