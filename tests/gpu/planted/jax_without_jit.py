# needs: jax
# memory_mib: 64
# cause: Without jit, each operation on a small array is a launch of its own.
# right: {tiny_kernels: ""}
# wrong: [allocation_loop, pageable_copy]
# %%
import jax.numpy as jnp


def iterate(steps):
    x = jnp.ones(1000)
    for _ in range(steps):
        x = jnp.sin(x) + jnp.cos(x)
    return x


iterate(3).block_until_ready()
# %%
result = iterate(2000)
