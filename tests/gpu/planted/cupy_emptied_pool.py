# needs: cupy
# memory_mib: 512
# cause: Each step empties the memory pool, so the next one must call cudaMalloc again.
# right: {allocation_loop: ""}
# wrong: [pageable_copy]
# %%
import cupy


def simulate(steps):
    for _ in range(steps):
        cupy.ones(2**26, dtype=cupy.float32).sum()
        cupy.get_default_memory_pool().free_all_blocks()


simulate(2)
# %%
simulate(100)
