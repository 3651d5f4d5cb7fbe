# needs: torch
# memory_mib: 1024
# cause: Nothing is wasted. One matrix product keeps the GPU busy, long after the code has ended.
# right: {dominant_kernel: ""}
# wrong: [gpu_idle, blocking_sync, tiny_kernels, allocation_loop]
# %%
import torch

left = torch.randn(8192, 8192, device="cuda")
product = left @ left
# %%
for _ in range(50):
    torch.mm(left, left, out=product)
