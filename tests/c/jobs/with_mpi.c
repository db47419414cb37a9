/* Initializes and finalizes MPI (M, m) and OpenSHMEM (S, s) in the order that the argument spells.
   A dot is a pause. After R every PE says "ready" and waits for ever. With G or K, the last PE calls
   shmem_global_exit(7) or is killed, while the others wait for it. With E, PE 0 exits while they wait in MPI. */
#include <mpi.h>
#include <shmem.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main(int count, char **words) {
    static int contribution = 1, shmem_total;
    int rank = -1, pe = -2, mpi_total = 0;
    for (const char *step = count > 1 ? words[1] : ""; *step; step++) {
        switch (*step) {
        case 'M':
            MPI_Init(NULL, NULL);
            MPI_Comm_rank(MPI_COMM_WORLD, &rank);
            break;
        case 'm':
            MPI_Allreduce(&contribution, &mpi_total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
            MPI_Finalize();
            break;
        case 'S':
            shmem_init();
            pe = shmem_my_pe();
            break;
        case 's':
            shmem_int_sum_reduce(SHMEM_TEAM_WORLD, &shmem_total, &contribution, 1);
            shmem_finalize();
            break;
        case 'R':
            puts("ready");
            fflush(stdout);
            for (;;) pause();
        case 'G':
        case 'K':
            shmem_barrier_all();
            if (pe != shmem_n_pes() - 1) shmem_barrier_all();
            if (*step == 'G') shmem_global_exit(7);
            raise(SIGKILL);
            break;
        case 'E':
            if (rank != 0) MPI_Barrier(MPI_COMM_WORLD);
            return 0;
        default:
            sleep(1);
        }
    }
    printf("%s, %d ranks, %d PEs\n", rank == pe ? "same number" : "different numbers", mpi_total, shmem_total);
    return 0;
}
