// Runs the three phases of a random program, with barriers between them. It follows the program.

INLINE void start(State *s, Place p) {
    for (u32 i = 0; i < sizeof s->array / 8; i++) s->array[i] = p.input[(p.item + 7 * i) % INPUTS];
    for (u32 i = 0; i < 4; i++) p.lds->shared[i / 2][p.item][i % 2] = p.input[(3 * p.item + i) % INPUTS];
    if (p.item < SLOTS) p.lds->wide[p.item] = p.lds->narrow[p.item] = p.input[p.item];
    initialise(s, p);
}

INLINE void finish(State *s, Place p) {
    p.log[1] = p.lds->wide[p.item % SLOTS] ^ p.lds->narrow[p.item / SLOTS % SLOTS];
    p.log[2] = s->array[p.item % (sizeof s->array / 8)];
}

#define PLACE(GROUP, ITEM, LDS) (Place){seed, GROUP, ITEM, input, log + (GROUP * ITEMS + ITEM) * LINES, totals, LDS}

#ifdef __AMDGCN__

INLINE void synchronise(void) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

#ifdef __OPENCL_C_VERSION__
#define KERNEL __kernel
#define SHARED __local
#else
#define KERNEL __attribute__((amdgpu_kernel, visibility("default")))
#define SHARED static LOCAL __attribute__((loader_uninitialized))
#endif

KERNEL __attribute__((amdgpu_flat_work_group_size(1, ITEMS))) void
program(GLOBAL const u64 *restrict input, GLOBAL u64 *restrict log, GLOBAL u64 *restrict totals, u64 seed) {
    SHARED Lds lds;
    Place p = PLACE(__builtin_amdgcn_workgroup_id_x(), __builtin_amdgcn_workitem_id_x(), &lds);
    State s;
    start(&s, p);
    synchronise();
    phase0(&s, p);
    synchronise();
    phase1(&s, p);
    synchronise();
    phase2(&s, p);
    synchronise();
    finish(&s, p);
}

#else

long read(int, void *, u64);
long write(int, const void *, u64);

// Reads the input, and writes the log and the totals.
int main(void) {
    static u64 input[INPUTS], log[GROUPS * ITEMS * LINES + 2 * SLOTS];
    static State states[ITEMS];
    static Lds lds;
    if (read(0, input, sizeof input) != sizeof input) return 1;
    u64 seed = input[0], *totals = log + GROUPS * ITEMS * LINES;
    void (*steps[])(State *, Place) = {start, phase0, phase1, phase2, finish};
    for (u32 group = 0; group < GROUPS; group++)
        for (u32 step = 0; step < 5; step++)
            for (u32 item = 0; item < ITEMS; item++) steps[step](&states[item], PLACE(group, item, &lds));
    return write(1, log, sizeof log) != sizeof log;
}

#endif
