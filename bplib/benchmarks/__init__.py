"""The benchmarks: a file of declarations for each family, and the catalogue that lists them."""
