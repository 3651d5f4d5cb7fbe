# needs: cupy
# memory_mib: 128
# cause: Each step copies 64 MiB back into pageable memory.
# right: {pageable_copy: ""}
# wrong: [allocation_loop, tiny_kernels]
# %%
import cupy
import numpy

field = cupy.ones(2**24, dtype=cupy.float32)
host = numpy.ones(2**24, dtype=numpy.float32)
field += 1
# %%
for _ in range(30):
    field += 1
    field.get(out=host)
