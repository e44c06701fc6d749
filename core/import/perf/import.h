/* Include import/import.h instead. */
#include "import/import.h"
