// The same checks through the C++ overloads.
#include "main.c"
