/* This path is being replaced. */
#include "target/target.h"
