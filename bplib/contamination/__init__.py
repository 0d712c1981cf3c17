"""Contamination detection by multi-modal semantic perturbation (Park et al., ICLR 2026).

A model that memorised a benchmark fails when a picture is changed just enough to change the
answer. Only `flux`, `finetune`, `features` and `experiment` need torch.
"""
