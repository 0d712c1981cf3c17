"""From runs to scores: the Evaluator, comparisons between models, and studies."""
