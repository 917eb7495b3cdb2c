"""The group guessing game: the referee, the players and what they say to each other."""

from .messages import GameOver, Guess, Pass, Ready, Remark, YourTurn

__all__ = ["GameOver", "Guess", "Pass", "Ready", "Remark", "YourTurn"]
