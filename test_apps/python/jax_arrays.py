"""JAX runs a jitted function as a whole, so its kernels belong to the line that calls it."""

import jax
import jax.numpy as jnp


@jax.jit
def activate(x):
    y = jnp.sin(x)
    return y * y + 1


x = jnp.ones((256, 256))  # expect: jax.numpy.ones (kernels=1)
for _ in range(3):
    y = activate(x)  # expect: jax.jit (kernels=3)
    z = jnp.cos(y)  # expect: jax.jit (kernels=3)
    total = z.sum()  # expect: jax.numpy.sum (kernels>2)
print(float(total))  # expect: * (several optional)
