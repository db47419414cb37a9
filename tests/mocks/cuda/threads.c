/* Runs a grid. A few blocks are resident at once, and their threads take turns from a random one on. A thread's turn
 * ends at a barrier, after a while, or when it goes round a loop that polls memory. Warps do not move in step. */
#include "ptx.h"

enum { RESIDENT_BLOCKS = 4, TURN = 256, ROUNDS_OF_HOLDING = 32 };

static void set_coordinates(uint64_t *registers, uint64_t index, const unsigned *sizes) {
    for (int axis = 0; axis < 3; index /= sizes[axis++])
        registers[axis] = index % sizes[axis];
}

static void start_block(struct block *block, uint64_t index, const uint64_t *initial) {
    struct launch *launch = block->run->launch;
    block->live = block->count;
    memset(block->shared, 0xa5, launch->kernel->shared_bytes);
    for (unsigned number = 0; number < block->count; number++) {
        struct thread *thread = &block->threads[number];
        thread->next = launch->kernel->code;
        thread->state = RUNNING;
        memcpy(thread->registers, initial, launch->kernel->registers.count * sizeof *initial);
        set_coordinates(thread->registers + TID, number, launch->block);
        set_coordinates(thread->registers + CTAID, index, launch->grid);
        thread->registers[LANEID] = number % WARP;
    }
}

static bool is_for_warp(const struct instruction *instruction) {
    return instruction->operation == OP_shfl || instruction->operation == OP_vote || HAS(instruction, warp);
}

static uint64_t operand(const struct thread *thread, unsigned index) {
    return thread->registers[thread->next[-1].operands[index]];
}

static uint64_t shuffled(const struct thread *warp, unsigned lane, uint32_t members) {
    const struct thread *thread = &warp[lane];
    const struct instruction *instruction = thread->next - 1;
    int distance = operand(thread, 2) % WARP, segment = operand(thread, 3) >> 8 & 31;
    int first = lane & segment, limit = first | (operand(thread, 3) & 31 & ~segment);
    int source = HAS(instruction, up) ? (int)lane - distance : HAS(instruction, down) ? (int)lane + distance
                 : HAS(instruction, bfly) ? (int)lane ^ distance : first | (distance & ~segment);
    source = (HAS(instruction, up) ? source >= limit : source <= limit) ? source : (int)lane;
    REQUIRE(members >> source & 1, "line %d shuffles from a thread that does not take part", instruction->line);
    return operand(&warp[source], 1);
}

/* Lets the threads of a warp go on if all that `thread` names have arrived or ended. */
static void release_warp(struct block *block, struct thread *thread) {
    const struct instruction *instruction = thread->next - 1;
    unsigned start = (thread - block->threads) / WARP * WARP, lanes = MIN(block->count - start, WARP);
    struct thread *warp = block->threads + start;
    uint32_t mask = operand(thread, instruction->count - 1), members = 0, votes = 0;
    REQUIRE(mask >> (thread - warp) & 1, "line %d has a mask without the thread itself", instruction->line);
    for (unsigned lane = 0; lane < lanes; lane++) {
        if (!(mask >> lane & 1) || warp[lane].state == ENDED)
            continue;
        const struct instruction *other = warp[lane].next - 1;
        if (warp[lane].state == RUNNING || other->operation != instruction->operation || other->modifiers != instruction->modifiers)
            return;
        members |= 1u << lane;
        votes |= (operand(&warp[lane], 1) & 1) << lane;
    }
    uint64_t results[WARP];
    for (unsigned lane = 0; lane < lanes; lane++)
        if (members >> lane & 1)
            results[lane] = instruction->operation == OP_shfl ? shuffled(warp, lane, members)
                            : HAS(instruction, ballot) ? votes : HAS(instruction, all) ? votes == members : votes != 0;
    for (unsigned lane = 0; lane < lanes; lane++) {
        if (!(members >> lane & 1))
            continue;
        if (!HAS(instruction, warp))
            warp[lane].registers[warp[lane].next[-1].operands[0]] = results[lane];
        warp[lane].state = RUNNING;
    }
    /* Of these instructions, only the barrier orders memory. */
    for (struct store *held = block->held; HAS(instruction, warp) && held < block->held + block->held_count; held++)
        held->is_ordered |= held->thread - start < WARP && members >> (held->thread - start) & 1;
    block->run->has_progressed = true;
}

static void release_barriers(struct block *block) {
    unsigned arrived = 0, running = 0;
    for (struct thread *thread = block->threads; thread < block->threads + block->count; thread++) {
        if (thread->state == AT_BARRIER && is_for_warp(thread->next - 1))
            release_warp(block, thread);
        running += thread->state == RUNNING;
        arrived += thread->state == AT_BARRIER && !is_for_warp(thread->next - 1);
    }
    if (running || !block->live)
        return;
    REQUIRE(arrived == block->live, "the threads of kernel %s wait at different barriers", block->run->launch->kernel->name);
    for (struct thread *thread = block->threads; thread < block->threads + block->count; thread++)
        thread->state = thread->state == ENDED ? ENDED : RUNNING;
    for (unsigned index = 0; index < block->held_count; index++)
        block->held[index].is_ordered = true;
    block->run->has_progressed = true;
}

static void take_turn(struct thread *thread) {
    struct run *run = thread->block->run;
    uint64_t *registers = thread->registers;
    bool has_polled = false;
    for (unsigned steps = 0; steps < TURN; steps++) {
        const struct instruction *instruction = thread->next++;
        if ((registers[instruction->guard] & 1) == instruction->is_negated)
            continue;
        switch (instruction->operation) {
        case OP_ld:
        case OP_atom:
            has_polled |= instruction->operation == OP_atom || instruction->modifiers & (BIT(volatile) | BIT(relaxed) | BIT(acquire));
            /* fall through */
        case OP_st:
        case OP_red: access_memory(thread, instruction); break;
        case OP_fence:
        case OP_membar: publish(thread, instruction); break;
        case OP_nanosleep: return;
        case OP_bra:
            thread->next = run->launch->kernel->code + registers[instruction->operands[0]];
            if (has_polled && thread->next <= instruction)
                return;
            break;
        case OP_bar:
        case OP_barrier:
        case OP_shfl:
        case OP_vote: thread->state = AT_BARRIER; return;
        case OP_trap: run->context->sticky_error = CUDA_ERROR_LAUNCH_FAILED; /* fall through */
        case OP_ret:
        case OP_exit:
            thread->state = ENDED;
            thread->block->live--;
            run->has_progressed = true;
            return;
        default: compute(instruction, registers);
        }
    }
    run->has_progressed = true;
}

static void run_round(struct block *block) {
    unsigned first = random_below(block->count);
    for (unsigned number = 0; number < block->count; number++) {
        struct thread *thread = &block->threads[(first + number) % block->count];
        if (thread->state == RUNNING)
            take_turn(thread);
    }
    release_barriers(block);
    if (!block->live)
        publish_all(block);
}

static void run_grid(struct run *run, struct block *blocks, unsigned resident, uint64_t total, const uint64_t *initial) {
    uint64_t started = 0;
    for (unsigned rounds = 1, idle_rounds = 0, live = 1; (live || started < total) && !run->context->sticky_error; rounds++) {
        run->has_progressed = false;
        live = 0;
        for (struct block *block = blocks; block < blocks + resident; block++) {
            if (!block->live && started < total)
                start_block(block, started++, initial);
            if (block->live)
                run_round(block);
            /* A store arrives in the end, even with no fence. */
            if (rounds % ROUNDS_OF_HOLDING == 0)
                publish_all(block);
            live += block->live;
        }
        idle_rounds = run->has_progressed ? 0 : idle_rounds + 1;
        if (idle_rounds > 2)
            back_off(idle_rounds);
    }
}

void run_kernel(struct work *work, CUcontext context) {
    struct launch *launch = work->owned;
    CUfunction kernel = launch->kernel;
    count_call(kernel->name, 0);
    pthread_mutex_unlock(&driver_lock);
    struct run run = {.launch = launch, .context = context};
    uint64_t total = (uint64_t)launch->grid[0] * launch->grid[1] * launch->grid[2];
    unsigned resident = MIN(total, RESIDENT_BLOCKS), count = launch->block[0] * launch->block[1] * launch->block[2];
    uint64_t initial[kernel->registers.count];
    for (size_t index = 0; index < kernel->registers.count; index++)
        initial[index] = kernel->registers.all[index].value;
    for (int axis = 0; axis < 3; axis++)
        initial[NTID + axis] = launch->block[axis], initial[NCTAID + axis] = launch->grid[axis];

    size_t thread_bytes = sizeof initial + ROUND_UP(kernel->local_bytes, 8);
    struct thread *threads = malloc(resident * count * sizeof *threads);
    char *state = malloc(resident * count * thread_bytes);
    struct block blocks[RESIDENT_BLOCKS];
    for (unsigned index = 0; index < resident; index++)
        blocks[index] = (struct block){.run = &run, .threads = threads + index * count, .count = count,
                                       .shared = malloc(kernel->shared_bytes + 1)};
    for (unsigned index = 0; index < resident * count; index++)
        threads[index] = (struct thread){.block = &blocks[index / count], .registers = (uint64_t *)(state + index * thread_bytes),
                                         .local = state + index * thread_bytes + sizeof initial};
    run_grid(&run, blocks, resident, total, initial);
    for (unsigned index = 0; index < resident; index++)
        free(blocks[index].shared);
    free(threads);
    free(state);
    pthread_mutex_lock(&driver_lock);
    forget_ranges(&run);
}
