# needs: torch
# memory_mib: 512
# cause: One of two lines launches nearly all the GPU work, and a third waits for it.
# right: {}
# wrong: [allocation_loop, one_time_cost]
# gpu_line: product = large @ large
# %%
import torch

large = torch.randn(2048, 2048, device="cuda")
small = torch.randn(64, device="cuda")


def work(rounds):
    for _ in range(rounds):
        for _ in range(500):
            product = large @ large
        for _ in range(500):
            small.add_(1)
        product[0, 0].item()


work(1)
# %%
work(3)
