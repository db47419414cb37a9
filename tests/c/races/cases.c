/* Programs for three PEs with one race each, which the second argument "fixed" removes. A case begins with a comment that
 * gives its name and a part of its report, and the two racing lines end in a comment. */
#include <pthread.h>
#include <shmemx.h>

#include "../check.h"

static int me, fixed;
static long data, other, x, flag, lock, table[16], results[16];
static uint64_t signal_word;
static volatile long sink;
static shmemx_cntr_t counter;

#include "extension_cases.h"
#include "standard_cases.h"
#include "streak_cases.h"
#include "trigger_cases.h"

int main(int argc, char **argv) {
    const struct scenario cases[] = {
        SCENARIO(two_puts), SCENARIO(put_and_load), SCENARIO(heap_block), SCENARIO(missing_fence),
        SCENARIO(puts_in_a_row), SCENARIO(fence_for_quiet), SCENARIO(sync_for_barrier), SCENARIO(early_result),
        SCENARIO(freed_source), SCENARIO(wrong_context), SCENARIO(atomic_and_put), SCENARIO(atomics_of_two_types),
        SCENARIO(two_locks), SCENARIO(one_signal_of_two), SCENARIO(broadcast_is_no_barrier), SCENARIO(other_team),
        SCENARIO(store_through_a_pointer), SCENARIO(short_count), SCENARIO(late_source_of_a_trigger),
        SCENARIO(running_collective), SCENARIO(mail_before_its_data), SCENARIO(unjoined_thread),
        SCENARIO(missing_openmp_barrier), SCENARIO(atomics_of_two_domains), SCENARIO(dest_of_an_all_to_all_v),
        SCENARIO(mail_after_another_thread), SCENARIO(mail_after_a_store), SCENARIO(table_of_a_handler),
        SCENARIO(scattered_stores), SCENARIO(repeated_gets), SCENARIO(repeated_atomics), SCENARIO(gets_around_a_new_thread),
        SCENARIO(flag_on_a_third_pe), SCENARIO(quiet_of_another_pe), SCENARIO(late_consumer), SCENARIO(short_name),
        SCENARIO(atomic_of_the_language), SCENARIO(destroyed_counter), SCENARIO(forwarded_chunks), SCENARIO(freed_block),
        SCENARIO(flag_through_a_pointer), SCENARIO(very_late_consumer), SCENARIO(count_with_an_addition),
        SCENARIO(sizes_of_an_all_to_all_v), SCENARIO(quiet_after_an_early_signal), SCENARIO(quiet_inside_the_barrier),
        SCENARIO(unrelated_triggers), SCENARIO(triggered_by_another_context), SCENARIO(fence_between_armings),
        SCENARIO(freed_before_it_fires), SCENARIO(many_fetches), SCENARIO(words_that_start_at_one), SCENARIO(freed_word),
    };
    const char *ending = argc > 2 ? argv[2] : "";
    shmem_init();
    me = shmem_my_pe(), fixed = strcmp(ending, "fixed") == 0;
    CHECK(argc >= 2 && shmem_n_pes() == 3 && shmemx_cntr_create(&counter) == 0);
    run_scenario(cases, COUNT(cases), argv[1]);
    if (strcmp(ending, "global_exit") == 0) shmem_barrier_all(), shmem_global_exit(0);
    if (strcmp(ending, "exit") == 0) exit(3);
    if (strcmp(ending, "no_finalize") != 0) shmem_finalize();
    printf("PE %d is done\n", me);
    return strcmp(ending, "fails") == 0 ? 3 : 0;
}
