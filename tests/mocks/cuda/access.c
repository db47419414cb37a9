/* A kernel's loads, stores and atomics. Every address is translated and checked.
 *
 * A block holds its latest plain stores back from other blocks and from the host, until a fence or a release covers
 * them or the block ends. A fence covers the thread's own stores, and those that a barrier has ordered before it. So a
 * flag that lacks its fence overtakes its data. Loads are never stale, so a missing acquire does not show. */
#include "ptx.h"

#define FAULT_UNLESS(condition, thread, instruction, address, why) \
    REQUIRE(condition, "kernel %s, line %d, uses the address %#lx, which %s", thread->block->run->launch->kernel->name, \
            instruction->line, address, why)

void forget_ranges(struct run *run) {
    while (run->range_count)
        run->ranges[--run->range_count]->users--;
}

static struct range *find_range(struct run *run, uint64_t address) {
    for (unsigned index = 0; index < run->range_count; index++)
        if (address - run->ranges[index]->start < run->ranges[index]->bytes)
            return run->ranges[index];
    if (run->range_count == RECENT_RANGES)
        forget_ranges(run);
    pthread_mutex_lock(&driver_lock);
    struct range *range = range_at(address);
    if (range)
        (run->ranges[run->range_count++] = range)->users++;
    pthread_mutex_unlock(&driver_lock);
    return range;
}

static char *translate(struct thread *thread, const struct instruction *instruction, uint64_t address, size_t bytes) {
    struct run *run = thread->block->run;
    CUfunction kernel = run->launch->kernel;
    uint64_t space = address >> 60 << 60, offset = address - space;
    uint64_t named = HAS(instruction, param) ? PARAMETER_SPACE : HAS(instruction, shared) ? SHARED_SPACE
                     : HAS(instruction, local) ? LOCAL_SPACE : HAS(instruction, global) ? 0 : space;
    FAULT_UNLESS(address % bytes == 0, thread, instruction, address, "is misaligned");
    FAULT_UNLESS(space == named && space <= LOCAL_SPACE, thread, instruction, address, "is in another state space");
    if (space) {
        size_t limit = space == PARAMETER_SPACE ? kernel->parameter_bytes
                       : space == SHARED_SPACE  ? kernel->shared_bytes : kernel->local_bytes;
        FAULT_UNLESS(offset + bytes <= limit, thread, instruction, address, "is beyond its state space");
        return (space == PARAMETER_SPACE ? run->launch->parameters : space == SHARED_SPACE ? thread->block->shared : thread->local) + offset;
    }
    struct range *range = find_range(run, address);
    const char *fault = access_fault(range, address, bytes, run->context->device, instruction->operation != OP_ld);
    FAULT_UNLESS(!fault, thread, instruction, address, fault);
    if (instruction->operation == OP_atom || instruction->operation == OP_red) {
        bool is_atomic = range->chunk ? has_atomics_on(run->context->device, range->chunk->header->device)
                                      : attribute(CU_DEVICE_ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED);
        bool is_own = range->chunk && (int)range->chunk->header->device == run->context->device;
        FAULT_UNLESS(is_atomic, thread, instruction, address, "has no native atomics from this device");
        FAULT_UNLESS(is_own || HAS(instruction, sys), thread, instruction, address, "needs an atomic of system scope");
    }
    return contents(range, address);
}

static uint64_t load(const char *place, unsigned bytes) {
    return bytes == 8 ? __atomic_load_n((uint64_t *)place, __ATOMIC_ACQUIRE)
         : bytes == 4 ? __atomic_load_n((uint32_t *)place, __ATOMIC_ACQUIRE)
         : bytes == 2 ? __atomic_load_n((uint16_t *)place, __ATOMIC_ACQUIRE)
                      : __atomic_load_n((uint8_t *)place, __ATOMIC_ACQUIRE);
}

static void store(char *place, unsigned bytes, uint64_t value) {
    bytes == 8 ? __atomic_store_n((uint64_t *)place, value, __ATOMIC_RELEASE)
  : bytes == 4 ? __atomic_store_n((uint32_t *)place, value, __ATOMIC_RELEASE)
  : bytes == 2 ? __atomic_store_n((uint16_t *)place, value, __ATOMIC_RELEASE)
               : __atomic_store_n((uint8_t *)place, value, __ATOMIC_RELEASE);
}

static void publish_one(struct block *block, unsigned index) {
    struct store *held = &block->held[index];
    store(held->place, held->bytes, held->value);
    memmove(held, held + 1, (--block->held_count - index) * sizeof *held);
}

void publish_all(struct block *block) {
    while (block->held_count)
        publish_one(block, 0);
}

/* No two held stores overlap, so they may be published in any order. */
static void publish_overlapping(struct block *block, const char *place, size_t bytes) {
    for (unsigned index = block->held_count; index--;)
        if (block->held[index].place < place + bytes && place < block->held[index].place + block->held[index].bytes)
            publish_one(block, index);
}

void publish(struct thread *thread, const struct instruction *fence) {
    struct block *block = thread->block;
    for (unsigned index = block->held_count; !HAS(fence, cta) && index--;)
        if (block->held[index].is_ordered || block->held[index].thread == thread - block->threads)
            publish_one(block, index);
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

static void hold(struct thread *thread, char *place, unsigned bytes, uint64_t value) {
    struct block *block = thread->block;
    if (block->held_count == HELD_STORES)
        publish_one(block, 0);
    block->held[block->held_count++] = (struct store){place, value, bytes, thread - block->threads, false};
}

static uint64_t update(const struct instruction *instruction, char *place, uint64_t first, uint64_t second) {
    for (;;) {
        uint64_t old = load(place, instruction->type.bits / 8), new = atomic_result(instruction, old, first, second);
        if (instruction->type.bits == 64 ? __sync_bool_compare_and_swap((uint64_t *)place, old, new)
                                         : __sync_bool_compare_and_swap((uint32_t *)place, old, new))
            return old;
    }
}

void access_memory(struct thread *thread, const struct instruction *instruction) {
    enum operation operation = instruction->operation;
    const uint16_t *operands = instruction->operands;
    uint64_t *registers = thread->registers;
    unsigned parts = instruction->braced ?: 1, bytes = instruction->type.bits / 8;
    unsigned results = operation == OP_ld || operation == OP_atom ? parts : 0;
    uint64_t address = registers[operands[results]] + instruction->offset;
    char *place = translate(thread, instruction, address, parts * bytes);
    bool is_global = address < PARAMETER_SPACE;
    bool is_plain = !(instruction->modifiers & (BIT(volatile) | BIT(relaxed) | BIT(release)));
    if (is_global)
        publish_overlapping(thread->block, place, parts * bytes);
    if (instruction->modifiers & (BIT(release) | BIT(acq_rel)))
        publish(thread, instruction);
    if (operation == OP_atom || operation == OP_red) {
        uint64_t old = update(instruction, place, registers[operands[results + 1]], registers[operands[results + 2]]);
        thread->block->run->has_progressed |= old != load(place, bytes);
        if (results)
            registers[operands[0]] = old;
        return;
    }
    thread->block->run->has_progressed |= operation == OP_st && address < LOCAL_SPACE;
    for (unsigned part = 0; part < parts; part++, place += bytes)
        if (operation == OP_ld)
            registers[operands[part]] = extended(load(place, bytes), instruction->type);
        else if (is_global && is_plain)
            hold(thread, place, bytes, registers[operands[1 + part]]);
        else
            store(place, bytes, registers[operands[1 + part]]);
}
