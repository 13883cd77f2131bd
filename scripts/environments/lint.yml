channels: [conda-forge]
dependencies:
  - clang-22=22.1.0 # for its own headers, such as stddef.h
  - clang-format=22.1.0
  - clang-tools=22.1.0
  - llvm-openmp
  - mypy=1.20
  - ruff=0.16
  - shellcheck=0.11
