/* Takes the place of the toolkit's header for the examples, which include that. */
#include "../driver.h"
