# needs: torch
# memory_mib: 512
# cause: .item() waits for the GPU in each step, so the next step's preparation overlaps nothing.
# right: {blocking_sync: ""}
# wrong: [allocation_loop, pageable_copy]
# %%
import time

import torch

weights = torch.randn(4096, 4096, device="cuda")


def train(steps):
    for _ in range(steps):
        time.sleep(0.002)
        (weights @ weights).mean().item()


train(3)
# %%
train(100)
