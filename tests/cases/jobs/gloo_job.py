"""Ten steps of a job under torchrun. The rank given as the argument is late in each."""

import sys
import time

import torch
import torch.distributed as dist

dist.init_process_group("gloo")
gradient = torch.ones(1000)
for _ in range(10):
    time.sleep(0.1)
    if dist.get_rank() == int(sys.argv[1]):
        sum(i % 7 for i in range(3_000_000))
    dist.all_reduce(gradient)
dist.destroy_process_group()
