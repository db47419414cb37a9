/* Reading a counter, and a wait for a count that it has already reached, compiled into an optimised program. These have
 * no profiling names, so a tool that replaces them needs TALLY_NO_INLINE. Include <shmemx.h>, not this file. */

#pragma GCC system_header

struct tally_counter {
    const struct tally_counts *counts; /* null if every call needs the library */
};

/* Reads the count, unless the library has to see this call. */
TALLY_HELPER int tally_read(shmemx_cntr_t cntr_, uint64_t *value_) {
    if (!TALLY_LIKELY(cntr_) || !TALLY_LIKELY(cntr_->counts)) return 0;
    *value_ = __atomic_load_n(&cntr_->counts->value, __ATOMIC_ACQUIRE);
    return TALLY_LIKELY(*value_ < __atomic_load_n(&cntr_->counts->threshold, __ATOMIC_ACQUIRE));
}

TALLY_INLINE uint64_t shmemx_cntr_read(shmemx_cntr_t cntr_) {
    __typeof__(shmemx_cntr_read) *call_ = shmemx_cntr_read;
    uint64_t value_;
    if (TALLY_LIKELY(tally_read(cntr_, &value_))) return value_;
    TALLY_HIDE(call_);
    return call_(cntr_);
}

TALLY_INLINE int shmemx_cntr_wait(shmemx_cntr_t cntr_, uint64_t threshold_, int timeout_ms_) {
    __typeof__(shmemx_cntr_wait) *call_ = shmemx_cntr_wait;
    uint64_t value_;
    if (TALLY_LIKELY(tally_read(cntr_, &value_)) && TALLY_LIKELY(value_ >= threshold_)) return 0;
    TALLY_HIDE(call_);
    return call_(cntr_, threshold_, timeout_ms_);
}
