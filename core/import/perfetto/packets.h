/* Cuts a Perfetto trace into packets, and decompresses and decodes them. */
#pragma once

#include "import/common/importer.h"
#include "import/perfetto/perfetto.pb-c.h"

bool packets_recognise(struct bytes head);
/*
 * Calls `take` for each valid packet, and adds a note about any damage. In a large file, a second
 * thread decodes the next packets meanwhile.
 */
void packets_read(struct importer *importer, void (*take)(void *user, const Pf__Packet *packet),
		  void *user);
