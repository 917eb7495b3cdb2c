"""The work that peers.py times, as a sociobus study. `workload` is the peers' own module, so all are timed alike."""

from workload import TEXT, time_rounds

from sociobus.agents import Agent, Body, Result
from sociobus.simulations import Scenario, Scores, Study


class Turn(Body):
    seq: int
    text: str


class Player(Agent):
    async def converse(self, talk):
        async for turn in talk.receive(Turn):
            await talk.reply(turn, Turn(seq=turn.seq, text=TEXT))


class Referee(Agent):
    def agenda(self, phase):
        return {"game": self.play}

    async def play(self, talk):
        played = 0

        async def one_round(seq):
            nonlocal played
            for player in talk.neighbours:
                await talk.send(player, Turn(seq=seq, text=TEXT))
            for player in talk.neighbours:
                assert (await talk.expect(Turn, sender=player)).seq == seq
            played = seq

        await time_rounds(one_round)
        talk.log(Result(outcome={"rounds": played}))


class RoundsScenario(Scenario):
    players: int


class Rounds(Study):
    settings = RoundsScenario

    def cast(self, scenario, cast):
        cast.seat("referee", "referee", Referee)
        cast.item("game", owner="referee")
        for number in range(scenario.players):
            cast.seat(f"player{number}", "player", Player)
            cast.edges.append(("referee", f"player{number}"))

    def score(self, run, outcomes):
        return Scores([outcome.result for outcome in outcomes.values() if outcome.result], {})
