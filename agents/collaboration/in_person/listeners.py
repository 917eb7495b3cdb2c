"""How the rules and a model each say what they understood of a person's messages and edits."""

from collections.abc import Iterable, Mapping

from pydantic import BaseModel

from ...conversation import Conversation
from ...model import ModelFailed, consult
from ...prompts import Prompts
from ..baselines.domains import Drafter
from ..baselines.reading import Reading, quoted
from ..baselines.scripted_agent import ScriptedAgentPolicy
from ..prompting import PROMPTS, object_schema
from ..view import View, lines_typed

_MOST_QUOTES = 4
_PARTLY_UNUSED = "I did not understand {parts}, so I cannot take that into account."
_ALL_UNUSED = "I did not understand anything that I can use in {parts}."
_INVITATION = "If that is not what you meant, tell me again in a few plain words."
_NO_WISH_IN_AN_EDIT = "I have seen your edit, and took no new wish from it."
_MODEL_FAILED = "I could not work out what you meant just now, so please check my next draft."
_UNDERSTANDING_SCHEMA = object_schema(
    {
        "understood": {"type": "string", "maxLength": 300},
        "unclear": {"type": "string", "maxLength": 200},
    },
    "Understanding",
)
_SYSTEM_PROMPTS = ("agent", "planner")


class RulesListener:
    """A `Listener` that reports how the `drafter` reads the words that `policy` has passed to it."""

    def __init__(self, policy: ScriptedAgentPolicy, drafter: Drafter) -> None:
        self._policy = policy
        self._drafter = drafter
        self._readings: list[Reading] = []
        """Of all the words heard, as last reported."""
        self._told: dict[str, str] = {}
        """By topic."""
        self._last_heard = 0

    async def __call__(self, talk: Conversation, view: View) -> str:
        """What it understood of the new words and what not, and what a search has made plain in older ones."""
        readings = [self._drafter.reading(words, asked) for words, asked in self._policy.heard]
        sentences: list[str] = []
        for earlier, reading in zip(self._readings, readings, strict=False):
            learnt = {topic: wish for topic, wish in reading.understood.items() if topic not in earlier.understood}
            if learnt and earlier.unused:
                sentences.append(f"After searching, I now also understand: {self._listed(learnt)}.")
        new = readings[len(self._readings) :]
        sentences += self._report(new)
        if new and not self._readings and sentences:
            sentences.append(_INVITATION)
        self._readings = readings
        has_news = any(event.by == "human" and event.number > self._last_heard for event in view.events)
        self._last_heard = view.seen
        return " ".join(sentences) or (_NO_WISH_IN_AN_EDIT if has_news else "")

    def _report(self, readings: list[Reading]) -> list[str]:
        understood = {topic: wish for reading in readings for topic, wish in reading.understood.items()}
        unused = [part for reading in readings for part in reading.unused]
        sentences = [f"I understood: {self._listed(understood)}."] if understood else []
        if unused:
            more = f" and {len(unused) - _MOST_QUOTES} more" if len(unused) > _MOST_QUOTES else ""
            parts = ", ".join(unused[:_MOST_QUOTES]) + more
            sentences.append((_PARTLY_UNUSED if understood else _ALL_UNUSED).format(parts=parts))
        return sentences

    def _listed(self, understood: Mapping[str, str]) -> str:
        """It holds one wish on each topic, so it says which one a new wish puts out."""
        phrases: list[str] = []
        for topic, wish in understood.items():
            earlier = self._told.get(topic, wish)
            phrases.append(wish if earlier == wish else f"{wish}, in place of {earlier}")
        self._told |= understood
        return "; ".join(phrases)


class RemindingPrompts(Prompts):
    """The study's prompts, whose system prompts hold a model to what it has told the person that it understood."""

    def __init__(self, overrides: Mapping[str, str]) -> None:
        super().__init__(PROMPTS, overrides)
        self.understood: list[str] = []

    def __call__(self, name: str, /, **values: object) -> str:
        """The prompt `name` with each `$value` filled in."""
        prompt = super().__call__(name, **values)
        if name not in _SYSTEM_PROMPTS or not self.understood:
            return prompt
        return prompt + "\n\n" + super().__call__("understood", understood=_as_list(self.understood))


class _Understanding(BaseModel):
    understood: str
    unclear: str


class ModelListener:
    """A `Listener` that asks the agent's model node, in one call for all that the person wrote since the last."""

    def __init__(self, model: str, prompts: RemindingPrompts) -> None:
        self._model = model
        self._prompts = prompts
        self._last_heard = 0

    async def __call__(self, talk: Conversation, view: View) -> str:
        """The model's own words for what it understood, and for what it did not."""
        news = [event for event in view.events if event.by == "human" and event.number > self._last_heard]
        if not news:
            return ""
        self._last_heard = view.seen
        words: list[str] = []
        for event in news:
            if event.action == "say":
                words.append(f"In the chat: {event.text}")
            else:
                words += [f"In the draft: {line}" for line in lines_typed(view, event)]
        if not words:
            return _NO_WISH_IN_AN_EDIT
        earlier = [event for event in view.events if event.action == "say" and event.number < news[0].number]
        prompt = self._prompts(
            "understand",
            request=view.begin.request,
            history="\n".join(f"The {event.by}: {event.text}" for event in earlier) or "(nothing yet)",
            human_words="\n".join(words),
        )
        try:
            system = self._prompts("listener")
            reply = await consult(talk, self._model, system, prompt, _Understanding, _UNDERSTANDING_SCHEMA)
        except ModelFailed:
            return _MODEL_FAILED
        return self._in_words(reply.understood.strip(" ."), reply.unclear.strip(" ."))

    def _in_words(self, understood: str, unclear: str) -> str:
        sentences: list[str] = []
        if understood:
            self._prompts.understood.append(understood)
            sentences.append(f"I understood: {understood}.")
        if unclear:
            sentences.append(f"I did not understand {quoted(unclear)}.")
        return " ".join(sentences) or "I took no new wish from that."


def _as_list(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)
