// The one copy of each function that compact units call and others have inline.
#define HEFF_DEFINES_BULKY
#include "heff.h"
