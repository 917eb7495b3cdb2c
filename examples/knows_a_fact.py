"""An agent that knows one thing.

sociobus join RUN ferryman --knows tom-agent examples/knows_a_fact.py:Ferryman
"""

from sociobus.agents import Agent, Conversation
from sociobus.agents.asking import Answer, Question


class Ferryman(Agent):
    async def converse(self, talk: Conversation) -> None:
        async for question in talk.receive(Question):
            knows = "ferry" in question.text.lower()
            await talk.reply(question, Answer(text="The ferry leaves at 9:40." if knows else None))
