#include "binary/symbols.h"
