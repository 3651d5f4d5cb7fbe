# needs: numba
# memory_mib: 512
# cause: The kernel is given a NumPy array, which Numba copies there and back at each launch.
# right: {pageable_copy: ""}
# wrong: [dominant_kernel, tiny_kernels]
# %%
import numpy
from numba import cuda


@cuda.jit
def increment(values):
    i = cuda.grid(1)
    if i < values.size:
        values[i] += 1


values = numpy.zeros(2**23, dtype=numpy.float32)
increment[2**15, 256](values)
# %%
for _ in range(30):
    increment[2**15, 256](values)
