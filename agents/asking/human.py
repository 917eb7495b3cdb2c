"""The simulated human: says their lines, asks their questions, and answers their assistant from private notes."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from ..agent import Agent, Briefing, Work
from ..conversation import Conversation, NoReply
from ..model import ModelFailed, consult
from ..notes import Result
from ..people import Ask, Response
from ..prompts import Prompts
from .baselines.keyword_policy import best_note
from .briefings import HISTORY_PHASE, PROMPT_FOLDER, WORK_PHASE, AskingHumanBriefing, ChatScript
from .messages import Answer, ChatLine, FailedStep, Noted, Question, Said, Tell
from .model.replies import Conclusion

_CHARACTERS_PER_TELL = 4000
_CHARACTERS_AROUND_A_LINE = 100  # about what its other fields add to its text
_SECONDS_FOR_A_PERSON = 300


class AskingHuman(Agent):
    """One person of the chats. Rules, a model or a real person answers the questions that their assistant asks."""

    def __init__(self, briefing: Briefing, folder: Path) -> None:
        super().__init__(briefing, folder)
        self._own = AskingHumanBriefing.model_validate(briefing.content)

    def agenda(self, phase: str) -> Mapping[str, Work]:
        """First the chats in which this human speaks first, then a conversation for each of their questions."""
        if phase == HISTORY_PHASE:
            return {f"{HISTORY_PHASE}:{self.briefing.node}": self._open_chats}
        if phase == WORK_PHASE:
            return {name: partial(self._ask, question) for name, question in self._own.questions.items()}
        return {}

    async def converse(self, talk: Conversation) -> None:
        """Replay a chat that a friend opens, answer the assistant, or pass on an outsider's question."""
        patience = self._own.patience
        async for message in talk.receive(Said, Question):
            sender = message.envelope.sender
            if isinstance(message, Said):
                if sender in self._own.chats:
                    await self._replay(talk, sender, self._own.chats[sender], opening=message)
                    await talk.send(sender, Noted())
                    return
            elif sender == self._own.assistant:
                text = await self._recall(talk, message.text) if patience > 0 else None
                patience -= 1
                await talk.reply(message, Answer(text=text))
            else:  # an outsider asks as this person
                relayed = Question(text=message.text, partner=message.partner, relayed=True)
                answer = await talk.request(self._own.assistant, relayed, Answer)
                await talk.reply(message, answer)

    async def _ask(self, question: Question, talk: Conversation) -> None:
        answer = await talk.request(self._own.assistant, question, Answer)
        talk.log(Result(outcome=answer.model_dump(mode="json")))

    async def _open_chats(self, talk: Conversation) -> None:
        async def open_chat(friend: str, chat: ChatScript) -> None:
            with talk.aside() as side:
                await self._replay(side, friend, chat, opening=None)
                if friend != talk.me:
                    await side.expect(Noted, sender=friend)

        await talk.gather(*(open_chat(friend, chat) for friend, chat in self._own.chats.items() if chat.opens))

    async def _replay(self, talk: Conversation, friend: str, chat: ChatScript, opening: Said | None) -> None:
        """Go through one chat in its order, then tell the assistant all of it. `opening` has arrived already."""
        person = self._own.person
        lines: list[ChatLine] = []
        for own_line in chat.script:
            if own_line:
                if friend != talk.me:
                    await talk.send(friend, own_line)
                lines.append(ChatLine(chat=chat.friend, speaker=person, to=chat.friend, **own_line.model_dump()))
            else:
                heard = opening or await talk.expect(Said, sender=friend)
                lines.append(ChatLine(chat=chat.friend, speaker=chat.friend, to=person, **heard.model_dump()))
            opening = None
        for batch in _batches(lines):
            await talk.request(self._own.assistant, Tell(lines=batch), Noted)

    async def _recall(self, talk: Conversation, question: str) -> str | None:
        own = self._own
        model = own.model
        if own.lobby:
            response = await _ask_real_person(talk, own.lobby, question)
            if not response.agent:
                return response.text
            model = own.stand_ins[response.agent]
        if not own.notes or not model:
            return best_note(question, own.notes)
        try:
            return await _answer_from_notes(talk, model, own, question)
        except ModelFailed as error:
            talk.log(FailedStep(step="recall", reason=str(error)))
            return None


Human = AskingHuman
"""The name by which stored runs and users' subclasses know it."""


def _batches(lines: list[ChatLine]) -> list[list[ChatLine]]:
    """The lines in order, split so that no message is much over `_CHARACTERS_PER_TELL`."""
    batches: list[list[ChatLine]] = [[]]
    size = 0
    for line in lines:
        if size > _CHARACTERS_PER_TELL:
            batches.append([])
            size = 0
        batches[-1].append(line)
        size += len(line.text) + _CHARACTERS_AROUND_A_LINE
    return batches


async def _answer_from_notes(talk: Conversation, model: str, human: AskingHumanBriefing, question: str) -> str | None:
    """What `model`, playing `human`, says to their assistant's question. None if the notes hold no answer.

    Raises `ModelFailed` if the model gives no usable reply.
    """
    prompts = Prompts(PROMPT_FOLDER, human.prompts)
    system = prompts("human", person=human.person, notes="\n".join(human.notes))
    reply = await consult(talk, model, system, question, Conclusion)
    return reply.answer or None


async def _ask_real_person(talk: Conversation, lobby: str, question: str) -> Response:
    text = f"Your assistant asks: {question}\nSend nothing if you do not know."
    try:
        return await talk.request(lobby, Ask(text=text, seconds=_SECONDS_FOR_A_PERSON), Response)
    except NoReply:  # which is recorded
        return Response(status="deadline")
