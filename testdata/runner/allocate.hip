// Calls the function of AMD's device library that `malloc` stands for.
extern "C" __attribute__((device)) unsigned long __ockl_dm_alloc(unsigned long size);

extern "C" __attribute__((global)) void allocate(unsigned long *out, int size) {
    out[__builtin_amdgcn_workitem_id_x()] = __ockl_dm_alloc(size);
}
