# needs: triton
# memory_mib: 768
# cause: One kernel, whose reads are far apart, takes all the time.
# right: {dominant_kernel: strided_copy}
# wrong: [gpu_idle, blocking_sync, tiny_kernels]
# %%
import torch
import triton
import triton.language as tl


@triton.jit
def strided_copy(source, target, side: tl.constexpr, block: tl.constexpr):
    at = tl.program_id(0) * block + tl.arange(0, block)
    tl.store(target + at, tl.load(source + at % side * side + at // side))


source = torch.randn(8192, 8192, device="cuda")
target = torch.empty_like(source)
launch = strided_copy[(source.numel() // 1024,)]
launch(source, target, 8192, 1024)
# %%
for _ in range(1000):
    launch(source, target, 8192, 1024)
