C     A program in the style of the Cray T3E: fixed form, COMMON, Cray
C     pointers, START_PES, and no call to finalize.
      PROGRAM OLD
      INCLUDE 'mpp/shmem.fh'
      INTEGER PAD, PSYNC(SHMEM_REDUCE_SYNC_SIZE), TOTAL, MINE
      INTEGER PWRK(SHMEM_REDUCE_MIN_WRKDATA_SIZE)
      COMMON /WORK/ PAD, PSYNC, TOTAL, MINE, PWRK
      DATA PSYNC /SHMEM_REDUCE_SYNC_SIZE*SHMEM_SYNC_VALUE/
      REAL A(1)
      POINTER (IA, A)
      CALL START_PES(0)
      ME = MY_PE()
      N = NUM_PES()
      CALL SHPALLOC(IA, N, IERR, 1)
      CALL SHMEM_REAL_PUT(A(ME + 1), REAL(ME + 1), 1, 0)
      MINE = ME + 1
      TOTAL = -1
      CALL SHMEM_BARRIER_ALL
      CALL SHMEM_INT4_SUM_TO_ALL(TOTAL, MINE, 1, 0, 0, N, PWRK, PSYNC)
      IF (ME .NE. 0) STOP
      S = 0
      DO I = 1, N
        S = S + A(I)
      END DO
      WRITE (*, '(I0, 1X, I0)') TOTAL, NINT(S)
      END
