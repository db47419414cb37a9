/* Generated from api.table; do not edit. Include <shmem.h> or <shmemx.h>, not this file. */
#define SHMEM_MAJOR_VERSION 1
#define SHMEM_MINOR_VERSION 6
#define SHMEM_MAX_NAME_LEN 256
#define SHMEM_VENDOR_STRING "Tally"
#define SHMEM_THREAD_SINGLE 0
#define SHMEM_THREAD_FUNNELED 1
#define SHMEM_THREAD_SERIALIZED 2
#define SHMEM_THREAD_MULTIPLE 3
#define SHMEM_DEVICE_HOST_INIT 256
#define SHMEM_DEVICE_KERNEL_INIT 512
#define SHMEM_TEAM_NUM_CONTEXTS 1L
#define SHMEM_CTX_SERIALIZED 1L
#define SHMEM_CTX_PRIVATE 2L
#define SHMEM_CTX_NOSTORE 4L
#define SHMEM_DEVICE_CTX 256L
#define SHMEM_CTX_SESSION_BATCH 1L
#define SHMEM_CTX_SESSION_TOTAL_OPS 1L
#define SHMEM_MALLOC_ATOMICS_REMOTE 1L
#define SHMEM_MALLOC_SIGNAL_REMOTE 2L
#define SHMEM_SIGNAL_SET 0
#define SHMEM_SIGNAL_ADD 1
#define SHMEM_CMP_EQ 1
#define SHMEM_CMP_NE 2
#define SHMEM_CMP_GT 3
#define SHMEM_CMP_GE 4
#define SHMEM_CMP_LT 5
#define SHMEM_CMP_LE 6
#define SHMEM_SYNC_VALUE 0L
#define SHMEM_SYNC_SIZE 64
#define SHMEM_BARRIER_SYNC_SIZE 64
#define SHMEM_BCAST_SYNC_SIZE 64
#define SHMEM_COLLECT_SYNC_SIZE 64
#define SHMEM_REDUCE_SYNC_SIZE 64
#define SHMEM_ALLTOALL_SYNC_SIZE 64
#define SHMEM_ALLTOALLS_SYNC_SIZE 64
#define SHMEM_REDUCE_MIN_WRKDATA_SIZE 16

/* The types of each family of routines, as X(name, type). */
#define TALLY_EACH_AMO(X) X(int, int) X(long, long) X(longlong, long long) X(uint, unsigned int) \
    X(ulong, unsigned long) X(ulonglong, unsigned long long) X(int32, int32_t) X(int64, int64_t) \
    X(uint32, uint32_t) X(uint64, uint64_t) X(size, size_t) X(ptrdiff, ptrdiff_t)
#define TALLY_EACH_A_BIT(X) X(short, short) X(int, int) X(long, long) X(longlong, long long)
#define TALLY_EACH_A_ORD(X) X(float, float) X(double, double) X(longdouble, long double) X(short, short) \
    X(int, int) X(long, long) X(longlong, long long)
#define TALLY_EACH_A_SIZED(X) X(32, void) X(64, void)
#define TALLY_EACH_A_SUM(X) X(float, float) X(double, double) X(longdouble, long double) X(short, short) \
    X(int, int) X(long, long) X(longlong, long long) X(complexd, tally_complexd_t) \
    X(complexf, tally_complexf_t)
#define TALLY_EACH_BIT(X) X(uint, unsigned int) X(ulong, unsigned long) X(ulonglong, unsigned long long) \
    X(int32, int32_t) X(int64, int64_t) X(uint32, uint32_t) X(uint64, uint64_t)
#define TALLY_EACH_EXT(X) X(float, float) X(double, double) X(int, int) X(long, long) X(longlong, long long) \
    X(uint, unsigned int) X(ulong, unsigned long) X(ulonglong, unsigned long long) X(int32, int32_t) \
    X(int64, int64_t) X(uint32, uint32_t) X(uint64, uint64_t) X(size, size_t) X(ptrdiff, ptrdiff_t)
#define TALLY_EACH_FLOAT(X) X(float, float) X(double, double)
#define TALLY_EACH_HALF(X) X(half, shmemx_half_t) X(bfloat16, shmemx_bfloat16_t)
#define TALLY_EACH_MEM(X) X(mem, void)
#define TALLY_EACH_ORD(X) X(float, float) X(double, double) X(longdouble, long double) X(char, char) \
    X(schar, signed char) X(short, short) X(int, int) X(long, long) X(longlong, long long) \
    X(uchar, unsigned char) X(ushort, unsigned short) X(uint, unsigned int) X(ulong, unsigned long) \
    X(ulonglong, unsigned long long) X(int8, int8_t) X(int16, int16_t) X(int32, int32_t) X(int64, int64_t) \
    X(uint8, uint8_t) X(uint16, uint16_t) X(uint32, uint32_t) X(uint64, uint64_t) X(size, size_t) \
    X(ptrdiff, ptrdiff_t)
#define TALLY_EACH_P2P(X) X(short, short) X(int, int) X(long, long) X(longlong, long long) \
    X(ushort, unsigned short) X(uint, unsigned int) X(ulong, unsigned long) X(ulonglong, unsigned long long) \
    X(int32, int32_t) X(int64, int64_t) X(uint32, uint32_t) X(uint64, uint64_t) X(size, size_t) \
    X(ptrdiff, ptrdiff_t)
#define TALLY_EACH_RMA(X) X(float, float) X(double, double) X(longdouble, long double) X(char, char) \
    X(schar, signed char) X(short, short) X(int, int) X(long, long) X(longlong, long long) \
    X(uchar, unsigned char) X(ushort, unsigned short) X(uint, unsigned int) X(ulong, unsigned long) \
    X(ulonglong, unsigned long long) X(int8, int8_t) X(int16, int16_t) X(int32, int32_t) X(int64, int64_t) \
    X(uint8, uint8_t) X(uint16, uint16_t) X(uint32, uint32_t) X(uint64, uint64_t) X(size, size_t) \
    X(ptrdiff, ptrdiff_t)
#define TALLY_EACH_R_BIT(X) X(uchar, unsigned char) X(ushort, unsigned short) X(uint, unsigned int) \
    X(ulong, unsigned long) X(ulonglong, unsigned long long) X(int8, int8_t) X(int16, int16_t) \
    X(int32, int32_t) X(int64, int64_t) X(uint8, uint8_t) X(uint16, uint16_t) X(uint32, uint32_t) \
    X(uint64, uint64_t) X(size, size_t)
#define TALLY_EACH_SIZED(X) X(8, void) X(16, void) X(128, void) X(32, void) X(64, void)
#define TALLY_EACH_SUM(X) X(float, float) X(double, double) X(longdouble, long double) X(char, char) \
    X(schar, signed char) X(short, short) X(int, int) X(long, long) X(longlong, long long) \
    X(uchar, unsigned char) X(ushort, unsigned short) X(uint, unsigned int) X(ulong, unsigned long) \
    X(ulonglong, unsigned long long) X(int8, int8_t) X(int16, int16_t) X(int32, int32_t) X(int64, int64_t) \
    X(uint8, uint8_t) X(uint16, uint16_t) X(uint32, uint32_t) X(uint64, uint64_t) X(size, size_t) \
    X(ptrdiff, ptrdiff_t) X(complexd, tally_complexd_t) X(complexf, tally_complexf_t)
#define TALLY_EACH_UNTYPED(X) X(mem, void) X(8, void) X(16, void) X(128, void) X(32, void) X(64, void)
#define TALLY_EACH_WATCHED(X) X(short, short, short, short) X(int, int, int, int) \
    X(long, long, long, long long) X(longlong, long long, long, long long) \
    X(ushort, unsigned short, short, short) X(uint, unsigned int, int, int) \
    X(ulong, unsigned long, long, long long) X(ulonglong, unsigned long long, long, long long) \
    X(int32, int32_t, int, int) X(int64, int64_t, long, long long) X(uint32, uint32_t, int, int) \
    X(uint64, uint64_t, long, long long) X(size, size_t, long, long long) \
    X(ptrdiff, ptrdiff_t, long, long long)
#define TALLY_EACH_COMPLEX(X) X(complexd, tally_complexd_t) X(complexf, tally_complexf_t)
#define TALLY_DISTINCT_COMPLEX TALLY_EACH_COMPLEX
