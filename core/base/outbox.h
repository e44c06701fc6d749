/* This header has moved. */
#include "base/process/outbox.h"
