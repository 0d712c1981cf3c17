"""Contamination detection by multi-modal semantic perturbation (Park et al., ICLR 2026).

A model that memorised a benchmark fails when a picture is changed just enough to change the
answer. `perturb` makes such twins, `train` leaks a benchmark on purpose, and `detect` judges.
"""
