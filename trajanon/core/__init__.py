"""What every other part builds on: errors, parameters, arrays, kernels and workers."""
