"""The assistant: it remembers what its human tells it, and answers its human, its partner and its friends."""

from pathlib import Path

from ..agent import Agent, Briefing
from ..conversation import Conversation
from .inquiry import Inquiry
from .memory import Memory
from .messages import AssistantBriefing, Findings, Noted, Question, Reach, Request, Tell, Turn
from .plan import Plan
from .policy import Policy
from .reasoning import Reasoning
from .rules import Rules


class Assistant(Agent):
    def __init__(self, briefing: Briefing, folder: Path) -> None:
        super().__init__(briefing, folder)
        self._own = own = AssistantBriefing.model_validate(briefing.content)
        self._memory = Memory(folder / "memory.sqlite", own.lines)
        self.policy: Policy = (
            Reasoning(own.person, own.model, own.prompts) if own.model else Rules(own.person, own.friends.values())
        )

    async def converse(self, talk: Conversation) -> None:
        async for message in talk.receive(Question, Request, Turn, Tell):
            if isinstance(message, Question):
                await self._answer(talk, message)
            elif isinstance(message, Request):
                await self._help(talk, message)
            elif isinstance(message, Turn):
                await self._partner(talk, message)
            elif message.envelope.sender == self._own.human:
                await talk.call(type(None), self._memory.add, message.lines)
                await talk.reply(message, Noted())

    def _inquiry(self, talk: Conversation, plan: Plan) -> Inquiry:
        return Inquiry(talk, self._own, self._memory, self.policy, plan)

    async def _answer(self, talk: Conversation, question: Question) -> None:
        inquiry = self._inquiry(talk, Plan(question=question.text))
        await inquiry.draw_up("s")
        await inquiry.search()
        reach = Reach(path=[question.envelope.sender], depth=0, budget=self._own.protocol.max_people - 1)
        partner = talk.neighbours.get(question.partner or "")
        if question.partner and partner and partner.role == "assistant" and reach.budget:
            await inquiry.attempt("partner", self._work_with(talk, inquiry, question.partner, reach))
        else:
            await inquiry.recurse(reach)
        await inquiry.ask_human()
        await talk.reply(question, await inquiry.answer())

    async def _work_with(self, talk: Conversation, inquiry: Inquiry, partner: str, reach: Reach) -> None:
        """Take turns while that brings something new. Then each asks their own friends, and they exchange plans."""
        plan, budget = inquiry.plan, reach.budget - 1
        with talk.aside() as side:
            for _ in range(self._own.protocol.max_turns):
                await side.send(partner, Turn(question=plan.question, slots=plan.slots))
                news = await inquiry.learn((await side.expect(Findings, sender=partner)).slots, adopt=True)
                if not news or not plan.open_slots:
                    break
            theirs = Reach(path=[*reach.path, talk.me], depth=0, budget=budget // 2)
            await side.send(partner, Turn(question=plan.question, slots=plan.slots, reach=theirs), last=True)
            await inquiry.recurse(Reach(path=[*reach.path, partner], depth=0, budget=budget - theirs.budget))
            await inquiry.learn((await side.expect(Findings, sender=partner)).slots, adopt=True)

    async def _partner(self, talk: Conversation, turn: Turn) -> None:
        inquiry = self._inquiry(talk, Plan(question=turn.question, slots=[slot.bare() for slot in turn.slots]))
        await inquiry.draw_up("p")
        await inquiry.search()  # before hearing the other's facts, so that what it finds is no echo
        turns = talk.receive(Turn)
        while True:
            await inquiry.learn(turn.slots, adopt=True)
            if turn.reach:
                await inquiry.recurse(turn.reach)
                await inquiry.ask_human()
            await talk.reply(turn, Findings(slots=inquiry.plan.slots))
            if not (following := await anext(turns, None)):
                return
            turn = following

    async def _help(self, talk: Conversation, request: Request) -> None:
        slots = [slot.bare() for slot in request.slots]
        inquiry = self._inquiry(
            talk, Plan(question="; ".join(slot.need for slot in slots), depth=request.reach.depth, slots=slots)
        )
        await inquiry.search()
        await inquiry.recurse(request.reach)
        await inquiry.ask_human()
        wanted = [slot for slot in inquiry.plan.slots if any(slot.id == asked.id for asked in request.slots)]
        limits, asked = sorted(inquiry.limits), dict(sorted(inquiry.asked.items()))
        await talk.reply(request, Findings(slots=wanted, spent=inquiry.spent, limits=limits, asked=asked))
