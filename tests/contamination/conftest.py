from tests.models.support import benchmark, checkpoint, tiny_model

__all__ = ["benchmark", "checkpoint", "tiny_model"]
