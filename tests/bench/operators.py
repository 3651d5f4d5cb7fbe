"""What recording PyTorch's operators costs the CPU. It needs a CUDA build of torch, and a GPU.

Usage: CELLSIGHT_TORCH_PYTHON=PYTHON ./dev bench operators, where PYTHON has torch and ipykernel.
"""

import os
import sys

from support.bench import running_server, show

FLAG = "--pytorch=autograd-nvtx"
RUNS = 5
# (width of the layers, rows in a batch, steps)
MODELS = {"Small operators": (32, 16, 200), "Large operators": (1024, 256, 5)}
SETUP = """
import time, torch
torch.set_num_threads(1)
def train(width, rows, steps):
    layers = [m for _ in range(4) for m in (torch.nn.Linear(width, width), torch.nn.ReLU())]
    model, batch = torch.nn.Sequential(*layers), torch.rand(rows, width)
    optimizer = torch.optim.SGD(model.parameters(), 0.01)
    began = time.thread_time()
    for _ in range(steps):
        optimizer.zero_grad()
        model(batch).sum().backward()
        optimizer.step()
    return (time.thread_time() - began) / steps
train(8, 8, 3)
"""


def measure(server, args):
    """For each model: a step's least CPU time between captures and in one, and its ranges."""
    kernel = server.start_kernel("torch")
    kernel.enable(args=args)
    result = kernel.run(SETUP)
    assert result.status == "ok", result.text

    def step_time(model):
        return min(float(kernel.run(f"train{model}").text) for _ in range(RUNS))

    found = {}
    for name, model in MODELS.items():
        between = step_time(model)
        kernel.post("start")
        during = step_time(model)
        rows = server.get(f"reports/{kernel.post('stop')['report']['id']}/tables/nvtx_sum")["rows"]
        found[name] = between, during, sum(row["count"] for row in rows) / RUNS / model[-1]
    kernel.shutdown()
    return found


def main():
    python = os.environ.get("CELLSIGHT_TORCH_PYTHON")
    if not python:
        print("  Skipped: set CELLSIGHT_TORCH_PYTHON to a Python that has torch and ipykernel.")
        return True
    with running_server() as server:
        server.add_kernelspec(
            "torch", [python, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        )
        plain, recorded = measure(server, ""), measure(server, FLAG)
    for name, (between, during, ranges) in recorded.items():
        print(f"  {name}: a step takes {plain[name][1] * 1e3:.2f} ms and has {ranges:.0f} ranges")
        if ranges == 0:
            print("  No operator was recorded: PyTorch marks them only where it can use CUDA.")
            return False
        show("Slowdown during a capture", during / plain[name][1])
        show("Slowdown between captures", between / plain[name][0])
    return all(ranges > 0 for _, _, ranges in recorded.values())


if __name__ == "__main__":
    sys.exit(not main())
