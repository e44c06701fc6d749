/*
 * Measures the target's use of a DRM card. A client is one open instance of the card's device file.
 */
#pragma once

#include "device.h"

struct card {
	struct device device;
	char driver[32];
	char pdev[32];      /* the PCI address, if the card has one */
	bool has_busy_file; /* the driver reports the utilisation of the whole GPU */
};

/* The state of this source must begin with a struct card. */
extern const struct poll_source drm_clients_source;

bool card_is_asleep(const struct card *card);
