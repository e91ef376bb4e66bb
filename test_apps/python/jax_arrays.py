"""JAX runs a jitted function as a whole, so its kernels belong to the line that calls it."""

import jax
import jax.numpy as jnp


@jax.jit
def activate(x):
    y = jnp.sin(x)
    return y * y + 1


x = jnp.ones((256, 256))  # expect: jax.numpy.ones (several)
for _ in range(3):
    y = activate(x)  # expect: * (several) as jitted
    z = jnp.cos(y)  # expect: * (several) as eager
    total = z.sum()  # expect: * (several) as reduction
print(float(total))  # expect: * (several optional)
