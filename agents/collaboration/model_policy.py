"""The agent and the human as models. A reply's schema offers only the actions that its strategy or persona has."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import BaseModel, RootModel

from ...broker import Say
from ..conversation import Conversation
from ..model import consult
from ..prompts import Prompts
from .briefings import AgentMemberBriefing, HumanMemberBriefing
from .member import look_up
from .messages import Action, Edit, Finish, Scratchpad, Use, Wait
from .prompting import PROMPTS, RATING_SCHEMA, Schema, choice_schema, integer_schema, object_schema
from .tasks.task import HiddenFact
from .travel.guided_draft import GuidedDraft
from .travel.plan import read_field
from .view import View, draft_when_the_round_opened, lines_typed

_MAX_RESULT_CHARACTERS = 6000
_MAX_HISTORY_CHARACTERS = 40_000
_ACTIONS_KEPT_FOR_A_DRAFT = 3
_TEXT: Schema = {"type": "string"}
_LINE: Schema = {"type": "string", "minLength": 1, "maxLength": 300}
_SCRATCHPAD: Schema = {"type": "string", "maxLength": 600}
_HEADING: Schema = {"type": "string", "maxLength": 60}
_OUTLINE_SCHEMA = object_schema(
    {"parts": {"type": "array", "items": _HEADING, "minItems": 1, "maxItems": 30}}, "Outline"
)

_Offered = dict[str, dict[str, Schema]]
"""The actions that an agent may choose from, each with its arguments."""


class _AgentStep(BaseModel):
    scratchpad: str
    action: dict[str, str]


class _AgentIntent(BaseModel):
    scratchpad: str
    intent: str


class _Outline(BaseModel):
    parts: list[str]


_Parts = RootModel[dict[str, str]]


class _HumanChoice(BaseModel):
    progress: int
    action: str
    fact: int
    """Its number from 1, or 0 for none."""


class _HumanText(BaseModel):
    text: str


class ModelAgentPolicy:
    """Asks a model node for each action. The two-stage agent first asks it whether to talk, act or wait."""

    def __init__(self, settings: AgentMemberBriefing, model: str, prompts: Prompts | None = None) -> None:
        self._strategy = settings.strategy
        self._model = model
        self._prompts = prompts or Prompts(PROMPTS, settings.prompts)
        self._scratchpad = ""
        self._is_format_1 = settings.format == 1
        self._is_guided = settings.guided
        self._max_options = settings.max_options
        self._guided_draft: GuidedDraft | None = None
        """The one that it is working on."""
        self._with_person = settings.with_person
        self._seen_for_version: dict[int, int] = {}
        """The latest event that each guided draft took into account."""

    async def __call__(self, talk: Conversation, view: View) -> Action:
        """The next action. Raises `ModelFailed` if the model gives no usable reply."""
        if self._guided_draft:
            return await self._go_on_drafting(talk, view)
        has_just_spoken = bool(view.events) and (view.events[-1].by, view.events[-1].action) == ("agent", "say")
        if has_just_spoken and not self._is_format_1:
            return Wait()
        offered = self._offered(view)
        if self._is_guided and list(offered) == ["edit"]:
            return await self._go_on_drafting(talk, view)
        if self._strategy == "two-stage" and "message" in offered:
            intent = await self._ask_for_intent(talk, view, offered)
            if intent == "wait":
                return Wait()
            if intent == "talk":
                offered = {"message": offered["message"]}
            else:
                acts = {name: arguments for name, arguments in offered.items() if name not in ("message", "wait")}
                offered = acts or offered
        return await self._ask_for_action(talk, view, offered)

    async def _go_on_drafting(self, talk: Conversation, view: View) -> Action:
        draft = self._guided_draft or GuidedDraft(view, self._model, self._prompts, self._max_options)
        self._guided_draft = None  # also if the model fails
        action = await draft.next_action(talk)
        if isinstance(action, Use):
            self._guided_draft = draft
        else:
            self._seen_for_version[view.version + 1] = view.seen
        return action

    def _words_and_drafts(self, view: View) -> tuple[list[int], list[int]]:
        """The events in which the human spoke, and for each draft the last event that it answers, by number."""
        words = [event.number for event in view.events if (event.by, event.action) == ("human", "say")]
        edits = [event for event in view.events if event.action == "edit"]
        if not self._with_person:
            return words, [edit.number for edit in edits]
        # A person also writes wishes into the plan, writes while the model drafts, and edits before it has drafted.
        words += [
            edit.number for edit in edits if edit.by == "human" and not all(map(read_field, lines_typed(view, edit)))
        ]
        return words, [self._seen_for_version[edit.version] for edit in edits if edit.by == "agent"]

    def _offered(self, view: View) -> _Offered:
        has_draft = bool(view.draft.strip())
        offered = {tool.name: dict.fromkeys(map(_key_of, tool.arguments), _TEXT) for tool in view.begin.tools}
        offered["edit"] = {"text": _TEXT} if self._is_format_1 else {}
        if self._strategy in ("one-stage", "two-stage"):
            offered["message"] = {"text": _LINE}
            offered["wait"] = {}
        elif self._strategy == "selective" and has_draft:
            offered["message"] = {"what_the_answer_could_change": _LINE, "text": _LINE}
            offered["wait"] = {}
        if has_draft:
            offered["finish"] = {}
        if self._is_guided:
            return _offered_with_guidance(offered, view, *self._words_and_drafts(view))
        return offered if self._is_format_1 else _without_dead_ends(offered, view)

    async def _ask_for_intent(self, talk: Conversation, view: View, offered: _Offered) -> str:
        schema = object_schema({"scratchpad": _SCRATCHPAD, "intent": choice_schema("talk", "act", "wait")}, "Intent")
        system, user = self._filled_prompts("intend", view, offered)
        reply = await consult(talk, self._model, system, user, _AgentIntent, schema)
        self._keep_scratchpad(talk, reply.scratchpad)
        return reply.intent

    async def _ask_for_action(self, talk: Conversation, view: View, offered: _Offered) -> Action:
        choices = [object_schema({"name": choice_schema(name), **arguments}) for name, arguments in offered.items()]
        schema = object_schema({"scratchpad": _SCRATCHPAD, "action": {"anyOf": choices}}, "Step")
        system, user = self._filled_prompts("step", view, offered)
        reply = await consult(talk, self._model, system, user, _AgentStep, schema)
        self._keep_scratchpad(talk, reply.scratchpad)
        arguments = dict(reply.action)
        name = arguments.pop("name")
        if name == "message":
            return Say(text=arguments["text"])
        if name == "edit" and self._is_guided:
            return await self._go_on_drafting(talk, view)
        if name == "edit":
            text = arguments["text"] if self._is_format_1 else await self._ask_for_draft(talk, view, offered)
            return Edit(text=text, version=view.version)
        if name == "wait":
            return Wait()
        if name == "finish":
            return Finish()
        named = {_key_of(argument): argument for tool in view.begin.tools for argument in tool.arguments}
        return Use(tool=name, arguments={named[key]: text for key, text in arguments.items()})

    async def _ask_for_draft(self, talk: Conversation, view: View, offered: _Offered) -> str:
        """First its parts, and then the text of each.

        A small model that writes while it chooses puts its notes in the editor, and one that is free to stop ends
        after the first part.
        """
        system, user = self._filled_prompts("draft", view, offered, step=self._prompts("outline"))
        outline = await consult(talk, self._model, system, user, _Outline, _OUTLINE_SCHEMA)
        headings = {str(number): heading for number, heading in enumerate(outline.parts, 1)}
        listed = "\n".join(f"{number}. {heading}" for number, heading in headings.items())
        system, user = self._filled_prompts("draft", view, offered, step=self._prompts("parts", parts=listed))
        schema = object_schema(dict.fromkeys(headings, _TEXT), "Draft")
        texts = (await consult(talk, self._model, system, user, _Parts, schema)).root
        return "\n\n".join(texts[number].strip() for number in headings)

    def _filled_prompts(self, prompt_name: str, view: View, offered: _Offered, **more: str) -> tuple[str, str]:
        """The system prompt and the user prompt."""
        actions_left = view.begin.max_actions - view.actions
        if self._is_guided:  # the searches are not its own choice, and their results are long
            begin = view.begin.model_copy(update={"tools": []})
            view = replace(view, begin=begin, events=[event for event in view.events if event.action != "use"])
        values = _prompt_values(view) | _reminders(view, offered) | {"left": actions_left}
        values |= {
            "strategy": self._prompts(self._strategy),
            "scratchpad": self._scratchpad or "(empty)",
            "actions": ", ".join(f"{name}({', '.join(arguments)})" for name, arguments in offered.items()),
        }
        user = self._prompts(prompt_name, **values, **more)
        if prompt_name != "draft" and not (self._is_format_1 or self._is_guided):
            user += "\n\n" + self._prompts("advice", **values)
        return self._prompts("agent", **values), user

    def _keep_scratchpad(self, talk: Conversation, scratchpad: str) -> None:
        if scratchpad != self._scratchpad:
            self._scratchpad = scratchpad
            talk.log(Scratchpad(text=scratchpad))


class ModelHumanPolicy:
    """Asks a model node to play the human.

    The model chooses among all the facts, but sees only the chosen one as it writes, so that no line gives away two.
    """

    def __init__(self, settings: HumanMemberBriefing, model: str, facts: Sequence[HiddenFact]) -> None:
        self._persona = settings.persona
        self._model = model
        self._facts = facts
        self._prompts = Prompts(PROMPTS, settings.prompts)
        self._is_format_1 = settings.format == 1
        self._looked_up: dict[str, str] = {}
        """By the draft's text."""
        self._last_considered = 0
        """The number of the latest event that the human has thought about."""

    async def __call__(self, talk: Conversation, view: View) -> tuple[Action, int | None]:
        """The next action and a rating. Raises `ModelFailed` if the model gives no usable reply."""
        if not self._has_news(view):
            return Wait(), None
        self._last_considered = view.seen
        possible = self._possible_actions(view)
        if not possible:
            return Wait(), None
        offered = [*possible, "wait"]
        values = _prompt_values(view) | {"actions": ", ".join(offered)}
        choice = await self._choose(talk, offered, values | await self._basis_for_rating(talk, view))
        if choice.action == "wait":
            return Wait(), None
        if choice.action == "finish":
            return Finish(), choice.progress
        fact = self._facts[choice.fact - 1].text if choice.fact else "(none)"
        values |= {"facts": "", "fact": fact}
        if choice.action == "edit":
            draft = await self._write(talk, "revise", _TEXT, values)
            return Edit(text=draft, version=view.version), choice.progress
        line = await self._write(talk, "write", _LINE, values)
        return Say(text=" ".join(line.split())), choice.progress

    async def _basis_for_rating(self, talk: Conversation, view: View) -> dict[str, object]:
        """The draft, with what the human finds out about it and what it had seen before."""
        if self._is_format_1:
            return {}
        if view.draft not in self._looked_up:
            self._looked_up[view.draft] = await look_up(talk, view, view.draft)
        earlier = draft_when_the_round_opened(view)
        basis = self._prompts(
            "basis",
            draft=view.draft.strip() or "(empty)",
            looked_up=self._looked_up[view.draft] or "(nothing)",
            earlier="(the same)" if earlier == view.draft else earlier.strip() or "(empty)",
        )
        return {"draft": basis}

    def _has_news(self, view: View) -> bool:
        if view.handed_over and view.seen > self._last_considered:
            return True
        unconsidered = (event for event in view.events if event.number > self._last_considered)
        return any(event.by != "human" and event.action != "wait" and not event.acknowledges for event in unconsidered)

    def _possible_actions(self, view: View) -> list[str]:
        has_draft = bool(view.draft.strip())
        is_possible = {
            "answer": view.question is not None,
            "feedback": self._persona != "answers",
            "edit": self._persona == "edits" and has_draft,
            "finish": has_draft,
        }
        return [action for action, possible in is_possible.items() if possible]

    async def _choose(self, talk: Conversation, offered: list[str], values: dict[str, object]) -> _HumanChoice:
        facts = "\n".join(f"{number}. {fact.text}" for number, fact in enumerate(self._facts, 1))
        system = self._prompts("human", facts=facts, **values)
        user = self._prompts("choose", facts=facts, **values)
        properties = {
            "progress": RATING_SCHEMA,
            "action": choice_schema(*offered),
            "fact": integer_schema(0, len(self._facts)),
        }
        return await consult(talk, self._model, system, user, _HumanChoice, object_schema(properties, "Choice"))

    async def _write(self, talk: Conversation, prompt_name: str, text_schema: Schema, values: dict[str, object]) -> str:
        system = self._prompts("human", **values)
        user = self._prompts(prompt_name, **values)
        schema = object_schema({"text": text_schema}, "Words")
        reply = await consult(talk, self._model, system, user, _HumanText, schema)
        return reply.text


def _key_of(argument: str) -> str:
    """A tool's argument in a reply, where `name` is taken by the action's own."""
    return "name_argument" if argument == "name" else argument


def _without_dead_ends(offered: _Offered, view: View) -> _Offered:
    """Leave out what could only waste the agent's actions, or end the task behind the human's back."""
    own = [event for event in view.events if event.by == "agent"]
    if view.begin.max_actions - view.actions <= _ACTIONS_KEPT_FOR_A_DRAFT and not view.draft.strip():
        return {"edit": offered["edit"]}
    left_out: set[str] = set()
    last_word = max((event.number for event in view.events if event.by == "human"), default=0)
    for index, event in enumerate(own):
        is_a_repeat = any((event.call, event.text) == (earlier.call, earlier.text) for earlier in own[:index])
        if is_a_repeat and event.number > last_word and event.action in ("use", "edit"):
            left_out.add(event.call.tool if event.call else "edit")
    first_draft = next((event.number for event in own if event.action == "edit"), last_word)
    if "wait" in offered and last_word <= first_draft:
        left_out.add("finish")
        if view.draft.strip() and view.actions >= view.begin.max_actions / 2:
            return {name: offered[name] for name in ("message", "wait")}
    return {name: arguments for name, arguments in offered.items() if name not in left_out}


def _offered_with_guidance(offered: _Offered, view: View, words: list[int], drafts: list[int]) -> _Offered:
    """A draft does its own searches. It is due once the human has spoken of the last, and is pointless before."""
    last_word = max(words, default=0)
    if not drafts:
        has_time_to_ask = view.actions < view.begin.max_actions / 2
        return {name: offered[name] for name in offered if name == "edit" or (name == "message" and has_time_to_ask)}
    if last_word > drafts[-1]:
        return {"edit": {}}
    may_finish = last_word or "wait" not in offered
    return {name: offered[name] for name in offered if name in ("message", "wait") or (name == "finish" and may_finish)}


def _reminders(view: View, offered: _Offered) -> dict[str, object]:
    """What is easily overlooked in a long history."""
    used = {event.call.tool for event in view.events if event.call}
    unused = [tool.name for tool in view.begin.tools if tool.name in offered and tool.name not in used]
    said = [event.text for event in view.events if (event.by, event.action) == ("human", "say")]
    return {"unused_tools": ", ".join(unused) or "none", "human_words": "\n".join(dict.fromkeys(said)) or "(nothing)"}


def _prompt_values(view: View) -> dict[str, object]:
    """What fills the placeholders that every prompt may use."""
    tools = (f"- {tool.name}({', '.join(tool.arguments)}): {tool.about}" for tool in view.begin.tools)
    return {
        "request": view.begin.request,
        "form": view.begin.form,
        "tools": "\n".join(tools),
        "history": _shortened_history(view),
        "draft": view.draft.strip() or "(empty)",
        "left": view.begin.max_actions - view.actions,
    }


def _shortened_history(view: View) -> str:
    """A long result loses its end. When there is too much, the oldest results go, and the chat stays."""
    entries = view.history()
    for index, entry in enumerate(entries):
        if len(entry) > _MAX_RESULT_CHARACTERS:
            entries[index] = f"{entry[:_MAX_RESULT_CHARACTERS]}\n[The rest is cut. Ask for less.]"
    for index, entry in enumerate(entries):
        call, has_result, _ = entry.partition("\n")
        if has_result and sum(map(len, entries)) > _MAX_HISTORY_CHARACTERS:
            entries[index] = f"{call} [The result is no longer shown.]"
    return "\n".join(entries) or "Nothing has happened yet."
