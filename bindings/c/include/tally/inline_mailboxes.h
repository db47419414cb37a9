/* Sending an item into a buffer that has room, compiled into an optimised program. The routine has no profiling name, so
 * a tool that replaces it needs TALLY_NO_INLINE. Include <shmemx.h>, not this file. */

#pragma GCC system_header

/* Compiled programs hold these layouts. A release that changes them must keep `owner` at zero, and old programs then
 * call the library. */
struct tally_lane {
    char *cursor, *end; /* equal if there is no room for an item */
};
struct tally_mailbox {
    /* The thread pointer of the thread that may use the lanes, plus the size of an item if that is at most 64 and else
     * 65. It is zero if no thread may. */
    uintptr_t owner;
    struct tally_lane *lanes; /* by PE */
    uint32_t n_pes;
};

TALLY_HELPER uintptr_t tally_thread(void) {
    uintptr_t thread_;
#ifdef __aarch64__
    __asm__("mrs %0, tpidr_el0" : "=r"(thread_));
#else
    __asm__("mov {%%fs:0, %0|%0, fs:0}" : "=r"(thread_));
#endif
    return thread_;
}

/* Finds the owner's lane to a PE, and says whether it has room. */
TALLY_HELPER int tally_find_lane(struct tally_lane **lane_, shmemx_mailbox_t box_, uint32_t pe_) {
    if (!TALLY_LIKELY(pe_ < box_->n_pes)) return 0;
    *lane_ = box_->lanes + pe_;
    return TALLY_LIKELY((*lane_)->cursor != (*lane_)->end);
}

/* Shows an item to the library, and asks for a later cache line, which the target has read last. */
TALLY_HELPER void tally_advance(struct tally_lane *lane_, char *cursor_, size_t bytes_) {
#ifdef __aarch64__
    __builtin_prefetch(cursor_ + 384, 1);
#else
    __asm__ __volatile__("prefetchw {384(%0)|[%0+384]}" : : "r"(cursor_));
#endif
    __atomic_store_n(&lane_->cursor, cursor_ + bytes_, __ATOMIC_RELEASE);
}

/* Copies an item of up to 64 bytes with a few moves. */
TALLY_HELPER void tally_copy_item(char *dest_, const char *item_, size_t bytes_) {
    size_t done_;
    TALLY_HIDE(item_);
    TALLY_BARRIER();
    if (TALLY_LIKELY(bytes_ >= 8)) {
        for (done_ = 0; done_ + 8 < bytes_; done_ += 8) {
            __builtin_memcpy(dest_ + done_, item_ + done_, 8);
            TALLY_HIDE(done_); /* or the loop would become a call */
        }
        __builtin_memcpy(dest_ + bytes_ - 8, item_ + bytes_ - 8, 8);
    } else if (bytes_ >= 4) {
        __builtin_memcpy(dest_, item_, 4);
        __builtin_memcpy(dest_ + bytes_ - 4, item_ + bytes_ - 4, 4);
    } else {
        dest_[0] = item_[0];
        dest_[bytes_ / 2] = item_[bytes_ / 2];
        dest_[bytes_ - 1] = item_[bytes_ - 1];
    }
}

/* Always inlined, because only then does the compiler know the size of the item's variable. */
TALLY_HELPER void tally_mailbox_send(shmemx_mailbox_t box_, const void *item_, int pe_) {
    __typeof__(shmemx_mailbox_send) *call_ = shmemx_mailbox_send;
    const size_t known_ = __builtin_object_size(item_, 0);
    const uintptr_t thread_ = tally_thread();
    struct tally_lane *lane_;
    char *cursor_;
    size_t bytes_;
    if (__builtin_constant_p(known_) && known_ - 1 < 64 && known_ == __builtin_object_size(item_, 2)) {
        /* The library gets a copy, so that the variable itself can stay in registers. */
        char copy_[64];
        const uintptr_t key_ = thread_ + known_;
        if (TALLY_LIKELY(box_) && TALLY_LIKELY(box_->owner == key_) && tally_find_lane(&lane_, box_, (uint32_t)pe_)) {
            cursor_ = lane_->cursor;
            __builtin_memcpy(cursor_, item_, known_);
            tally_advance(lane_, cursor_, known_);
            return;
        }
        __builtin_memcpy(copy_, item_, known_);
        TALLY_HIDE(call_);
        call_(box_, copy_, pe_);
    } else if (TALLY_LIKELY(box_) && TALLY_LIKELY(item_) && TALLY_LIKELY((bytes_ = box_->owner - thread_) - 1 < 64) &&
               tally_find_lane(&lane_, box_, (uint32_t)pe_)) {
        cursor_ = lane_->cursor;
        tally_copy_item(cursor_, (const char *)item_, bytes_);
        tally_advance(lane_, cursor_, bytes_);
    } else {
        TALLY_HIDE(call_);
        call_(box_, item_, pe_);
    }
}

#define shmemx_mailbox_send(...) tally_mailbox_send(__VA_ARGS__)
