"""The `[lobby]` table of a scenario, with the questions that people are asked before and after."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

_WHOLE_NUMBER = re.compile(r"-?\d{1,18}")

Answers = dict[str, str | None]
"""By each question's name. Null is an optional question that was skipped."""


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)


class SurveyQuestion(_Table):
    """One `[[lobby.before]]` or `[[lobby.after]]` table. Without `choices` or `whole_number` the answer is any text."""

    name: str = Field(pattern=r"^[A-Za-z]\w*$")
    """Its column in the export."""
    text: str = Field(min_length=1)
    choices: list[str] = []
    whole_number: tuple[int, int] | None = None
    optional: bool = False

    @model_validator(mode="after")
    def _check_one_form(self) -> Self:
        if self.choices and self.whole_number:
            raise ValueError(f"question {self.name!r} has both choices and whole_number")
        if self.whole_number and self.whole_number[0] > self.whole_number[1]:
            raise ValueError(f"the whole_number of question {self.name!r} must be [lowest, highest]")
        if not all(choice.strip() for choice in self.choices):
            raise ValueError(f"question {self.name!r} has an empty choice")
        return self

    def checked(self, typed: str) -> str | None:
        """The answer to record. Raises ValueError with what to tell the person."""
        if not typed.strip():
            if self.optional:
                return None
            raise ValueError("Please answer this question.")
        if self.choices:
            if typed not in self.choices:
                raise ValueError("Pick one of the choices.")
            return typed
        return whole_number_in(typed, *self.whole_number) if self.whole_number else typed.strip()


class LobbySettings(_Table):
    """The `[lobby]` table of a scenario."""

    instructions: str = ""
    consent: str = ""
    before: list[SurveyQuestion] = []
    after: list[SurveyQuestion] = []
    closing: str = ""
    """A text for the closing page."""
    completion_code: str | None = Field(default=None, min_length=1)
    """One code for all who stay to the end. Without it each gets their own."""
    closing_seconds: float = Field(default=3600, ge=0)
    """How long the closing pages are served after the run."""
    id_parameter: str = Field(default="participant", min_length=1)
    """The part of a link's query that holds the participant's id."""
    grace: float = Field(default=300, gt=0)
    """The seconds for which a page may be closed before its person counts as gone."""
    missed: int = Field(default=3, ge=1)
    """How many questions in a row a person may let pass, with their page open, before they count as gone."""
    wait: float = Field(default=1800, gt=0)
    """The seconds for which a seat waits for a person."""
    dropout: Literal["continue", "end", "wait", "agent"] = "continue"
    """What a group does when one of its people is gone."""
    agents: list[str] = []
    """The rules and models that may stand in for a person. `dropout = "agent"` takes the first."""
    listen: str = "127.0.0.1"
    public_url: str | None = Field(default=None, pattern=r"^https?://[^/\s?#]+(/[^\s?#]*)?$")

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        for questions in (self.before, self.after):
            names = [question.name for question in questions]
            for name in names:
                if names.count(name) > 1:
                    raise ValueError(f"two questions have the name {name!r}")
        return self


def whole_number_in(typed: str, low: int, high: int) -> str:
    """The number in plain digits. Raises ValueError with what to tell the person."""
    if not (_WHOLE_NUMBER.fullmatch(typed.strip()) and low <= int(typed) <= high):
        raise ValueError(f"Give a whole number from {low} to {high}.")
    return str(int(typed))


def checked_answers(questions: Sequence[SurveyQuestion], typed: Mapping[str, str]) -> Answers:
    """The answers to record. Raises ValueError with what to tell the person about the first that will not do."""
    answers: Answers = {}
    for question in questions:
        try:
            answers[question.name] = question.checked(typed.get(question.name, ""))
        except ValueError as error:
            raise ValueError(f"{question.text} {error}") from None
    return answers
