/* The even and the odd ranks of an MPI job each form a job of their own, and then all form one. */
#include <mpi.h>
#include <shmemx.h>

#include "../check.h"

static int allgather(const void *own, void *all, size_t bytes, void *communicator) {
    return MPI_Allgather(own, bytes, MPI_BYTE, all, bytes, MPI_BYTE, *(MPI_Comm *)communicator);
}

static void sum_ranks(MPI_Comm communicator, long rank) {
    int pe, n_pes;
    long expected;
    MPI_Comm_rank(communicator, &pe), MPI_Comm_size(communicator, &n_pes);
    CHECK(shmemx_init_allgather(allgather, &communicator, pe, n_pes) == 0);
    long *sum = shmem_calloc(1, sizeof *sum);
    shmem_long_atomic_add(sum, rank, 0);
    MPI_Allreduce(&rank, &expected, 1, MPI_LONG, MPI_SUM, communicator);
    shmem_barrier_all();
    CHECK(shmem_n_pes() == n_pes && shmem_long_g(sum, 0) == expected);
    shmem_finalize();
}

int main(void) {
    int rank;
    MPI_Comm half;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &half);
    sum_ranks(half, rank);
    sum_ranks(MPI_COMM_WORLD, rank);
    return MPI_Finalize();
}
