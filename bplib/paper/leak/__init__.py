"""The paper's experiment: models that were contaminated on purpose."""
