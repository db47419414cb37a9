/* Prints the layout of each public type. Old and new headers must give the same text. */
#include <shmemx.h>
#include <stdio.h>

#define TYPE(type) printf(#type ": size %zu, alignment %zu\n", sizeof(type), _Alignof(type))
#define FIELD(type, field) printf(#type "." #field ": offset %zu, size %zu\n", offsetof(type, field), sizeof((type *)0)->field)

int main(void) {
    TYPE(shmem_team_t), TYPE(shmem_ctx_t), TYPE(shmemx_cntr_t), TYPE(tally_complexd_t), TYPE(tally_complexf_t);
    TYPE(shmem_team_config_t), FIELD(shmem_team_config_t, num_contexts);
    TYPE(shmem_ctx_session_config_t), FIELD(shmem_ctx_session_config_t, total_ops);
    return 0;
}
