"""From a scenario to a referee and players for each team."""

from ....agents.guessing.baselines.rules import RULES
from ....agents.guessing.messages import GameBriefing, PlayerBriefing, RefereeBriefing, Rules
from ....agents.guessing.player import Player
from ....agents.guessing.prompting import PROMPTS
from ....agents.guessing.referee import Referee
from ...errors import InputError
from ...inputs.sizes import check_memory
from ...study import Cast
from .inputs.answer_key import GuessingKey, PlannedGame, target_of
from .inputs.settings import GuessingScenario

# The first is the default. It alone plays well without knowing how its teammates do.
_STAND_IN_RULES = ("adaptive", *(rule for rule in RULES if rule != "adaptive"))

# What the cast takes at its peak, on the low side.
_BYTES_PER_NODE = 1000
_BYTES_PER_GAME = 600


def cast_teams(scenario: GuessingScenario, cast: Cast) -> None:
    """Add the nodes, edges, games and key of `scenario` to `cast`. Raises `InputError` for a seat nobody can play."""
    _check_that_it_fits(scenario)
    key = GuessingKey(prompts=cast.prompts(PROMPTS))
    sees = scenario.neighbours(scenario.sees)
    hears = scenario.neighbours(scenario.talk_graph)
    talks_to = _listeners_of(hears)
    for team in range(1, scenario.teams + 1):
        _TeamLayout(scenario, cast, key, team, sees).add_to_cast(talks_to, hears)
    cast.key = key.model_dump(mode="json")


def _check_that_it_fits(scenario: GuessingScenario) -> None:
    bytes_per_team = (scenario.players + 1) * _BYTES_PER_NODE + scenario.games * _BYTES_PER_GAME
    what = f"{scenario.teams:,} teams of {scenario.players:,} players with {scenario.games:,} games each"
    check_memory(what, scenario.teams * bytes_per_team, scenario.max_memory_bytes)


def _listeners_of(hears: dict[int, list[int]]) -> dict[int, list[int]]:
    """For each seat, those that hear it, in order."""
    listeners: dict[int, list[int]] = {seat: [] for seat in hears}
    for seat, speakers in hears.items():
        for speaker in speakers:
            listeners[speaker].append(seat)
    return listeners


class _TeamLayout:
    """One team's nodes: a referee with an edge to each player, and edges between the players who talk."""

    def __init__(
        self, scenario: GuessingScenario, cast: Cast, key: GuessingKey, team: int, sees: dict[int, list[int]]
    ) -> None:
        self._scenario = scenario
        self._cast = cast
        self._key = key
        self._team = team
        self._referee = cast.ids.take(f"t{team}-referee")
        self._sees = sees
        self._players = {seat: cast.ids.take(f"t{team}-p{seat}") for seat in scenario.seat_numbers}

    def add_to_cast(self, talks_to: dict[int, list[int]], hears: dict[int, list[int]]) -> None:
        """Add the referee and then the players, and note their games and seats in the key."""
        self._add_referee()
        for seat, speakers in hears.items():
            self._add_player(seat, talks_to[seat], speakers)
        # Which seats people take is known only now.
        people = [node for node in self._players.values() if node in self._cast.person_seats]
        self._cast.seats[self._referee].content["people"] = people

    def _add_referee(self) -> None:
        scenario = self._scenario
        briefing = RefereeBriefing(
            rules=Rules(
                players=scenario.players,
                guess_range=scenario.guess_range,
                target_range=scenario.target_range,
                max_attempts=scenario.max_attempts,
            ),
            players=list(self._players.values()),
            sees=self._sees,
            games=self._add_games(),
            waits_for_reflection=scenario.memory == "all",
            names_fallbacks=True,
        )
        self._cast.seat(self._referee, "referee", Referee, briefing)

    def _add_games(self) -> dict[str, GameBriefing]:
        """Make each game an item of the run. Returns what the referee is told of them, by conversation."""
        scenario = self._scenario
        games: dict[str, GameBriefing] = {}
        for game in range(1, scenario.games + 1):
            conversation = self._cast.item(f"t{self._team}-g{game}", self._referee)
            target = target_of(scenario, self._team, game)
            games[conversation] = GameBriefing(game=game, target=target, tells_amount=scenario.tells_amount(game))
            self._key.games[conversation] = PlannedGame(self._team, game, target)
        return games

    def _add_player(self, seat: int, talks_to: list[int], hears: list[int]) -> None:
        scenario = self._scenario
        node = self._players[seat]
        lobby = self._join_lobby(seat)
        model = None if lobby else self._join_model(seat)
        if lobby:
            policy = "person"
        elif model:
            policy = "model"
        else:
            policy = self._rule_of(seat)
        own_persona = scenario.lineup_seat(seat).persona
        briefing = PlayerBriefing(
            referee=self._referee,
            policy=policy,
            lobby=lobby,
            stand_ins=self._cast.stand_ins(node, _STAND_IN_RULES) if lobby else {},
            keeps_to_deadline=True,
            talks_to={self._players[other]: other for other in talks_to},
            hears=None if hears == talks_to else {self._players[other]: other for other in hears},
            sees=self._sees[seat],
            remembers=scenario.memory == "all",
            model=model,
            persona=scenario.persona if own_persona is None else own_persona,
            prompts=self._key.prompts if model or lobby else {},
        )
        self._cast.seat(node, "player", Player, briefing)
        self._cast.edges.append((self._referee, node))
        heard = set(hears)
        self._cast.edges += [(node, self._players[other]) for other in talks_to if other in heard and other > seat]
        self._cast.one_way_edges += [(node, self._players[other]) for other in talks_to if other not in heard]
        self._key.seats[node] = seat

    def _join_lobby(self, seat: int) -> str | None:
        """Give the seat an edge to the lobby and return the lobby's node, if a person is to play it."""
        wants_person = self._named_policy(seat) == "person" and not self._scenario.lineup_seat(seat).model
        label = f"Team {self._team}, player {seat}"
        return self._cast.person(self._players[seat], label, group=self._referee, wanted=wants_person)

    def _join_model(self, seat: int) -> str | None:
        """Give the seat an edge to its model and return the model's node, if a model is to play it."""
        own = self._scenario.lineup_seat(seat)
        # A policy in the lineup holds even when --model is given, which is how a team is mixed.
        default = self._scenario.model if own.policy in (None, "model") else None
        return self._cast.model(self._players[seat], own.model or default)

    def _rule_of(self, seat: int) -> str:
        """For a seat that neither a person nor a model plays."""
        policy = self._named_policy(seat)
        if policy == "model":
            raise InputError(f'Seat {seat} has policy = "model" but no model. Name one with --model or in [[lineup]].')
        if policy == "person":
            raise InputError(f'Seat {seat} has model = "rules" but no rule. Give it a policy in [[lineup]].')
        return policy

    def _named_policy(self, seat: int) -> str:
        return self._scenario.lineup_seat(seat).policy or self._scenario.policy
