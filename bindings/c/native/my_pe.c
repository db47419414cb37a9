/* Two names from before the standard. Weak and alone in this object, so that a program's own always win. */
#include <pshmem.h>

__attribute__((weak)) int my_pe(void) { return pshmem_my_pe(); }
__attribute__((weak)) int num_pes(void) { return pshmem_n_pes(); }
