# Apart from peers.yml, since conda-forge's JAX and PyTorch need different versions of Abseil.
channels: [conda-forge]
dependencies:
  - python=3.12
  - jax
  - pandas
