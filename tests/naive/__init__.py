"""Plain twins of the kernels, written from their descriptions. They import no product code."""
