# needs: torch
# memory_mib: 256
# cause: The GPU waits while each batch is loaded.
# right: {gpu_idle: load batch}
# wrong: [blocking_sync, allocation_loop, dominant_kernel]
# %%
import time

import torch

model = torch.nn.Linear(512, 512).cuda()
batch = torch.randn(512, 512, device="cuda")


def train(steps):
    for _ in range(steps):
        with torch.cuda.nvtx.range("load batch"):
            time.sleep(0.03)
        with torch.cuda.nvtx.range("step"):
            model(batch).sum().backward()


train(3)
# %%
train(30)
