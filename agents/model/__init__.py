"""The model as a node. Agents import this package; only the model node's own process imports `openai`."""

from .messages import Completion, ModelFailed, Prompt, consult

__all__ = ["Completion", "ModelFailed", "Prompt", "consult"]
