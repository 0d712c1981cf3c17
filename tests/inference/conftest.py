from tests.models.support import benchmark, checkpoint, smolvlm, tiny_model

__all__ = ["benchmark", "checkpoint", "smolvlm", "tiny_model"]
