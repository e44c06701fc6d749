/* This header has moved. */
#include "views/graphics/rendered_frames.h"
