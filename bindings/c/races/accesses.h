#ifndef ACCESSES_H
#define ACCESSES_H

#include <stdbool.h>

/* Reports the calling thread's loads and stores that have been held back. Unless it `forgets` them, repeats of those are
 * not reported again. */
void flush_runs(bool forgets);

#endif
