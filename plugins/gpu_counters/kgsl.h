/* The back end for KGSL, Qualcomm's own driver for Adreno GPUs. */
#pragma once

#include "kgsl_batches.h"

/* Adds pollers if the machine has an Adreno. `batches` is as batches_open needs it. */
void kgsl_add(struct pollers *pollers, const struct lanetop_host *host, struct batches *batches);
