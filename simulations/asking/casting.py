"""From chats and questions to a human and an assistant per person, each briefed with that person's rows alone."""

from collections import defaultdict
from collections.abc import Iterator

from pydantic import BaseModel, ValidationError

from ...agents.asking.assistant import Assistant
from ...agents.asking.human import HISTORY, WORK, Human
from ...agents.asking.messages import AssistantBriefing, Chat, HumanBriefing, Line, Protocol, Question, Said
from ...agents.asking.reasoning import PROMPTS
from ...broker.messages import first_problem
from ..errors import InputError
from ..study import Cast
from .chats import Chats, Row, read_chats
from .questions import Item, read_questions
from .settings import AskingScenario

_AGENT = "-agent"
_MOST_ROWS_TO_REPLAY = 500


class Key(BaseModel):
    """What scoring needs."""

    items: dict[str, Item]
    """By conversation. Each fact's rows include every copy of their lines."""
    names: dict[str, str]
    """The person behind each assistant."""


def cast_network(scenario: AskingScenario, cast: Cast) -> None:
    chats = read_chats(scenario.chats, scenario.max_file_bytes)
    items = read_questions(scenario.questions, chats, scenario.max_file_bytes)
    pooled, networked = scenario.strategy == "pooled", scenario.strategy == "network"
    people = list(dict.fromkeys(item.asker for item in items)) if pooled else chats.people
    ids = {person: cast.ids.take(person, _AGENT) for person in people}
    prompts = cast.prompts(PROMPTS)
    protocol = Protocol.model_validate(scenario.model_dump(include=set(Protocol.model_fields)))
    protocol.recursion &= networked
    protocol.ask_human &= bool(scenario.notes or any(seat.policy for seat in scenario.seats.values())) and not pooled

    def assistant(node: str, person: str) -> AssistantBriefing:
        model = cast.model(node, scenario.model)
        return AssistantBriefing(person=person, protocol=protocol, model=model, prompts=prompts if model else {})

    pool = cast.ids.take(f"pooled{_AGENT}") if pooled else None
    agent_of = {person: pool or node + _AGENT for person, node in ids.items()}
    assistants = {
        node: assistant(node, person) for node, person in ({pool: "everyone"} if pool else _flip(agent_of)).items()
    }
    humans: dict[str, HumanBriefing] = {}
    for person, node in ids.items():
        lobby = cast.person(node, person, group=node)
        model = None if lobby else cast.model(node, scenario.human_model)
        humans[person] = HumanBriefing(
            person=person,
            assistant=agent_of[person],
            patience=scenario.patience,
            lobby=lobby,
            model=model,
            prompts=prompts if model else {},
        )
        assistants[agent_of[person]].human = None if pool else node
        cast.edges.append((node, agent_of[person]))
    for name, notes in scenario.notes.items():
        if human := humans.get(chats.person(name, "[notes]")):
            human.notes += [notes] if isinstance(notes, str) else notes

    cut = _cut(scenario, chats)
    if pool:
        assistants[pool].lines = [_line(row, " & ".join(sorted([row.sender, to]))) for row, to in _copies(chats)]
    else:
        replay = scenario.history == "replay" or (
            scenario.history == "auto" and len(chats.rows) <= _MOST_ROWS_TO_REPLAY
        )
        cast.phases = [HISTORY, WORK] if replay else [WORK]
        for (person, friend), rows in _sides(chats).items():
            if replay:
                script = [_said(row) if row.sender == person else None for row in rows]
                humans[person].chats[ids[friend]] = Chat(friend=friend, opens=script[0] is not None, script=script)
            else:
                assistants[agent_of[person]].lines += [_line(row, friend) for row in rows]
            if person < friend:
                cast.edges.append((ids[person], ids[friend]))
            if person != friend and frozenset((person, friend)) not in cut:
                assistants[agent_of[person]].friends[agent_of[friend]] = friend
                if person < friend:
                    cast.edges.append((agent_of[person], agent_of[friend]))

    key = Key(items={}, names={} if pool else _flip(agent_of))
    copies = _rows_of_lines(chats)
    for item in items:
        partner = item.partner if networked and frozenset((item.asker, item.partner)) not in cut else None
        if partner:
            cast.edges.append((agent_of[item.asker], agent_of[partner]))
        conversation = cast.item(item.id, ids[item.asker])
        try:
            question = Question(text=item.question, partner=partner and agent_of[partner])
        except ValidationError as error:
            raise InputError(f"Question {item.id} cannot be sent: {first_problem(error)}.") from None
        humans[item.asker].questions[conversation] = question
        facts = [sorted({copy for row in fact for copy in copies[chats.rows[row - 1].line]}) for fact in item.evidence]
        key.items[conversation] = item.model_copy(update={"evidence": tuple(map(tuple, facts))})
    cast.key = key.model_dump(mode="json")
    for person, briefing in humans.items():
        cast.seat(ids[person], "human", Human, briefing)
    for node, briefing in assistants.items():
        cast.seat(node, "assistant", Assistant, briefing)


def _flip(mapping: dict[str, str]) -> dict[str, str]:
    return {value: key for key, value in mapping.items()}


def _copies(chats: Chats) -> Iterator[tuple[Row, str]]:
    return ((row, receiver) for row in chats.rows for receiver in row.receivers)


def _sides(chats: Chats) -> dict[tuple[str, str], list[Row]]:
    """The rows of each chat, under (person, friend) and under (friend, person)."""
    sides: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row, receiver in _copies(chats):
        for side in dict.fromkeys([(row.sender, receiver), (receiver, row.sender)]):
            sides[side].append(row)
    return sides


def _rows_of_lines(chats: Chats) -> dict[int, list[int]]:
    rows: dict[int, list[int]] = defaultdict(list)
    for row in chats.rows:
        rows[row.line].append(row.number)
    return rows


def _cut(scenario: AskingScenario, chats: Chats) -> set[frozenset[str | None]]:
    cut: set[frozenset[str | None]] = set()
    for pair in scenario.cut:
        one, other = (chats.person(name, "cut") for name in pair)
        if not any({row.sender, receiver} == {one, other} for row, receiver in _copies(chats)):
            raise InputError(f"cut: {one} and {other} have no chat, so there is no edge between them to cut.")
        cut.add(frozenset((one, other)))
    return cut


def _line(row: Row, chat: str) -> Line:
    return Line(row=row.number, line=row.line, chat=chat, speaker=row.sender, text=row.text, time=row.time)


def _said(row: Row) -> Said:
    return Said(row=row.number, line=row.line, text=row.text, time=row.time)
