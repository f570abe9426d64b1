# From version 22 on, clang-tidy spends no time on system headers.
channels: [conda-forge, nodefaults]
dependencies:
  - clang-tools=22.1
  - clang-22 # the compiler's own headers
  - ruff=0.16
