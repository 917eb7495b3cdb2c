"""From chats and questions to a human and an assistant per person, each briefed with that person's rows alone."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from ....agents.asking.assistant import Assistant
from ....agents.asking.briefings import (
    HISTORY_PHASE,
    INDEX_PHASE,
    PROMPT_FOLDER,
    UNCHECKED_PROMPT_FOLDER,
    WORK_PHASE,
    AskingHumanBriefing,
    AssistantBriefing,
    ChatScript,
    ProtocolSettings,
    SharedLines,
)
from ....agents.asking.fuzzy_assistant import FuzzyAssistant
from ....agents.asking.human import AskingHuman
from ....agents.asking.memory.store import FORMAT, write_shared_store
from ....agents.asking.messages import ChatLine, Question, Said
from ....agents.model.across_runs.disk_cache import write_through_cache
from ....broker.messages import first_problem
from ...errors import InputError
from ...inputs.sizes import check_memory
from ...study import Cast
from .answer_key import AskingKey
from .inputs.dataset import AskingData, load_data
from .inputs.readers.chats import Chats, Row
from .inputs.readers.questions import Item
from .inputs.settings import AskingScenario
from .rooms import Audience, rooms_of

_ASSISTANT_SUFFIX = "-agent"
_MOST_MESSAGES_TO_REPLAY = 500
_BYTES_PER_WORLD = 150_000  # what the cast takes at its peak, on the low side


def cast_network(scenario: AskingScenario, cast: Cast) -> None:
    """Fill `cast` with the scenario's nodes, edges, phases, questions and key. Raises `InputError` for bad data."""
    if scenario.generate and scenario.count and scenario.strategy != "pooled":
        check_memory(f"count = {scenario.count:,}", scenario.count * _BYTES_PER_WORLD, scenario.max_memory_bytes)
    data = load_data(scenario)
    cast.notices += data.description
    network = _NetworkBuilder(scenario, cast, data)
    if scenario.strategy == "pooled":
        network.add_pooled_assistant()
    else:
        network.add_everyone()
    cast.key = network.assign_questions().model_dump(mode="json")
    network.seat_nodes()


class _NetworkBuilder:
    """The briefings, while they are being filled."""

    def __init__(self, scenario: AskingScenario, cast: Cast, data: AskingData) -> None:
        self._scenario = scenario
        self._cast = cast
        self._data = data
        self._prompts = cast.prompts(PROMPT_FOLDER, UNCHECKED_PROMPT_FOLDER)
        self._rooms = rooms_of(scenario, data)
        self._shared = list(self._rooms.shared())
        self._friendships = self._rooms.friendships()
        self._cut_pairs = _cut_pairs(data, self._rooms.copied, self._friendships)
        self._knows_days = any(row.when for row in data.chats.rows)
        if self._shared and scenario.history == "replay":
            raise InputError('These chats are too large for history = "replay". Leave that key out.')
        self._protocol = _protocol_of(scenario)
        self._embeddings = scenario.embeddings if scenario.fuzzy_memory else None
        self._human_nodes: dict[str, str] = {}  # by person
        self._humans: dict[str, AskingHumanBriefing] = {}  # by person
        self._assistants: dict[str, AssistantBriefing] = {}  # by node

    def add_pooled_assistant(self) -> None:
        """One assistant with every row that is not kept private, and the humans who ask it."""
        askers = [*(item.asker for item in self._data.items), self._data.keyboard]
        for asker in dict.fromkeys(filter(None, askers)):
            self._human_nodes[asker] = self._cast.ids.take(asker, _ASSISTANT_SUFFIX)
        node = self._cast.ids.take(f"pooled{_ASSISTANT_SUFFIX}")
        self._add_assistant(node, "everyone", human=None)
        for row in self._rooms.copied:
            for receiver in () if row.private and self._scenario.privacy else row.receivers:
                chat = " & ".join(sorted([row.sender, receiver]))
                self._assistants[node].lines.append(_chat_line(row, chat, receiver))
        for audience in self._shared:
            if not (audience.rows[0].private and self._scenario.privacy):
                self._share(audience, [node])
        for person in self._human_nodes:
            self._add_human(person, assistant=node)

    def add_everyone(self) -> None:
        """A human and an assistant for each person, who between them have that person's rows."""
        for person in self._rooms.people:
            self._human_nodes[person] = self._cast.ids.take(person, _ASSISTANT_SUFFIX)
        for person, node in self._human_nodes.items():
            self._add_assistant(node + _ASSISTANT_SUFFIX, person, human=node)
            self._add_human(person, assistant=node + _ASSISTANT_SUFFIX)
        replays = self._replays_history()
        self._cast.phases = [HISTORY_PHASE, WORK_PHASE] if replays else [WORK_PHASE]
        for (person, friend), rows in _rows_by_pair(self._rooms.copied).items():
            if replays:
                self._script_chat(person, friend, rows)
            else:
                self._preload_chat(person, friend, rows)
            if person != friend:
                self._connect(person, friend)
        for person, friend in self._friendships:
            if self._humans[friend].assistant not in self._assistants[self._humans[person].assistant].friends:
                self._connect(person, friend)
        if self._rooms.people != list(self._data.chats.people):
            without = len(self._data.chats.people) - len(self._rooms.people)
            self._cast.notices.append(f"{without:,} people are only in large rooms, whose lines others have too.")
        for audience in self._shared:
            self._share(audience, [self._humans[person].assistant for person in sorted(audience.people)])

    def assign_questions(self) -> AskingKey:
        """Give each question to its asker. Returns the key, which alone has the answers."""
        chats = self._data.chats
        copies = _copies_of_rows(chats) if any(item.evidence for item in self._data.items) else {}
        items: dict[str, Item] = {}
        for item in self._data.items:
            conversation = self._assign(item)
            evidence = tuple(tuple(sorted({copy for row in fact for copy in copies[row]})) for fact in item.evidence)
            items[conversation] = item.model_copy(update={"evidence": evidence})
        return AskingKey(
            items=items,
            names={node: briefing.person for node, briefing in self._assistants.items() if briefing.human},
            humans={node: person for person, node in self._human_nodes.items()},
            heard=_who_heard(self._rooms.copied),
            audiences=[(sorted(shared.people), [row.line for row in shared.rows]) for shared in self._shared],
            private={row.line for row in chats.rows if row.private},
            pseudonyms=self._data.pseudonyms,
            judge_prompt=self._prompts.get("judge", ""),
        )

    def seat_nodes(self) -> None:
        """Hand the finished briefings to the cast."""
        self._cast.keyboard = self._human_nodes.get(self._data.keyboard or "")
        if self._embeddings:
            self._cast.phases.insert(-1, INDEX_PHASE)
        for person, human in self._humans.items():
            self._cast.seat(self._human_nodes[person], "human", AskingHuman, human)
        assistant_class = FuzzyAssistant if self._embeddings else Assistant
        for node, assistant in self._assistants.items():
            self._cast.seat(node, "assistant", assistant_class, assistant)

    def _add_assistant(self, node: str, person: str, human: str | None) -> None:
        model = self._cast.model(node, self._scenario.model)
        embedder = self._cast.embedder(node, self._embeddings) if self._embeddings else None
        self._assistants[node] = AssistantBriefing(
            person=person,
            human=human,
            protocol=self._protocol,
            model=model,
            checks=self._scenario.checks and model is not None,
            embedder=embedder,
            reranker=self._cast.reranker(node, self._scenario.reranker) if self._scenario.reranker else None,
            knows_days=self._knows_days,
            looks_twice=True,
            reads_around=True,
            prompts=self._prompts if model else {},
        )

    def _add_human(self, person: str, assistant: str) -> None:
        node = self._human_nodes[person]
        lobby = self._cast.person(node, person, group=node)
        model = None if lobby else self._cast.model(node, self._scenario.human_model)
        self._humans[person] = AskingHumanBriefing(
            person=person,
            assistant=assistant,
            notes=self._data.notes.get(person, []),
            patience=self._scenario.patience,
            lobby=lobby,
            stand_ins=self._cast.stand_ins(node, ["rules"]) if lobby else {},
            model=model,
            prompts=self._prompts if model or lobby else {},
        )
        self._cast.edges.append((node, assistant))

    def _share(self, audience: Audience, nodes: list[str]) -> None:
        """The assistants get one index between them. A user's own agent finds the lines in its briefing, as ever."""
        name = f"lines-{audience.rows[0].line}.sqlite"
        write = partial(_write_index, audience.rows)
        for node in nodes:
            assistant = self._assistants[node]
            seat = self._scenario.seats.get(node)
            if seat and (seat.agent or seat.command or seat.open):
                assistant.lines += [_chat_line(row, row.sender, row.room or "") for row in audience.rows]
                continue
            friends = [friend for friend in assistant.friends.values() if friend in audience.people]
            assistant.shared.append(SharedLines(file=name, friends=friends, private=audience.rows[0].private))
            self._cast.give_file(node, name, write)

    def _replays_history(self) -> bool:
        if self._scenario.history == "auto":
            copies = sum(len(row.receivers) for row in self._data.chats.rows)
            return copies <= _MOST_MESSAGES_TO_REPLAY and not self._shared
        return self._scenario.history == "replay"

    def _script_chat(self, person: str, friend: str, rows: list[Row]) -> None:
        script = [_said(row) if row.sender == person else None for row in rows]
        chat = ChatScript(friend=friend, opens=script[0] is not None, script=script)
        self._humans[person].chats[self._human_nodes[friend]] = chat

    def _preload_chat(self, person: str, friend: str, rows: list[Row]) -> None:
        assistant = self._assistants[self._humans[person].assistant]
        for row in rows:
            receiver = friend if row.sender == person else person
            assistant.lines.append(_chat_line(row, friend, receiver))

    def _connect(self, person: str, friend: str) -> None:
        """Called from both sides of a friendship. One of the two calls adds its edges."""
        own_assistant = self._humans[person].assistant
        their_assistant = self._humans[friend].assistant
        adds_edges = person < friend
        if adds_edges:
            self._cast.edges.append((self._human_nodes[person], self._human_nodes[friend]))
        if not self._is_cut(person, friend):
            self._assistants[own_assistant].friends[their_assistant] = friend
            if adds_edges:
                self._cast.edges.append((own_assistant, their_assistant))

    def _is_cut(self, one: str, other: str) -> bool:
        return frozenset((one, other)) in self._cut_pairs

    def _assign(self, item: Item) -> str:
        """Returns the question's conversation."""
        asker = self._humans[item.asker]
        partner = None
        if item.partner and self._scenario.strategy == "network" and not self._is_cut(item.asker, item.partner):
            partner = self._humans[item.partner].assistant
            self._cast.edges.append((asker.assistant, partner))
        conversation = self._cast.item(item.id, self._human_nodes[item.asker])
        try:
            asker.questions[conversation] = Question(text=item.question, partner=partner)
        except ValidationError as error:
            raise InputError(f"Question {item.id} cannot be sent: {first_problem(error)}.") from None
        return conversation


def _protocol_of(scenario: AskingScenario) -> ProtocolSettings:
    protocol = ProtocolSettings.model_validate(scenario.model_dump(include=set(ProtocolSettings.model_fields)))
    if scenario.strategy != "network":
        protocol.recursion = False
    if not scenario.notes and not any(seat.policy for seat in scenario.seats.values()):
        protocol.ask_human = False  # no human would have anything to say
    return protocol


def _write_index(rows: list[Row], path: Path) -> None:
    """An index of the same lines is kept from run to run."""
    content = hashlib.sha256(str(FORMAT).encode())
    for row in rows:
        content.update(repr((row.number, row.line, row.sender, row.text, row.time, _day_of(row), row.room)).encode())
    lines = (_chat_line(row, "", "") for row in rows)
    write_through_cache(f"{content.hexdigest()}.sqlite", path, partial(write_shared_store, lines=lines))


def _rows_by_pair(copied: Iterable[Row]) -> dict[tuple[str, str], list[Row]]:
    """The rows of each chat, under (person, friend) and under (friend, person)."""
    rows: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in copied:
        for receiver in row.receivers:
            rows[row.sender, receiver].append(row)
            if receiver != row.sender:
                rows[receiver, row.sender].append(row)
    return rows


def _copies_of_rows(chats: Chats) -> dict[int, list[int]]:
    """For each row's number, those of all the rows that hold the same line."""
    rows_of_line: dict[int, list[int]] = defaultdict(list)
    for row in chats.rows:
        rows_of_line[row.line].append(row.number)
    return {row.number: rows_of_line[row.line] for row in chats.rows}


def _who_heard(rows: Iterable[Row]) -> dict[int, list[str]]:
    people: dict[int, list[str]] = defaultdict(list)
    for row in rows:
        people[row.line] += [row.sender, *row.receivers]
    return {line: list(dict.fromkeys(present)) for line, present in people.items()}


def _cut_pairs(data: AskingData, copied: list[Row], friendships: list[tuple[str, str]]) -> set[frozenset[str]]:
    for one, other in data.cut:
        have_a_chat = any({row.sender, receiver} == {one, other} for row in copied for receiver in row.receivers)
        if not have_a_chat and (one, other) not in friendships:
            raise InputError(f"cut: {one} and {other} have no chat, so there is no edge between them to cut.")
    return {frozenset(pair) for pair in data.cut}


def _chat_line(row: Row, chat: str, receiver: str) -> ChatLine:
    return ChatLine(chat=chat, speaker=row.sender, to=receiver, **_said(row).model_dump())


def _said(row: Row) -> Said:
    return Said(
        row=row.number,
        line=row.line,
        text=row.text,
        time=row.time,
        room=row.room,
        private=row.private,
        day=_day_of(row),
        source=row.source,
    )


def _day_of(row: Row) -> str | None:
    return row.when.date().isoformat() if row.when else None
