"""The work that peers.py times, on aiomqtt with no framework: QoS 1, and one topic for all players."""

import asyncio
import json
import socket

import aiomqtt
from workload import LIFETIME, TEXT, arguments, say, time_rounds


async def main(role, port, players, _):
    no_delay = (socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    async with asyncio.timeout(LIFETIME), aiomqtt.Client("127.0.0.1", port, socket_options=[no_delay]) as client:
        await client.subscribe("turn" if role == "player" else "reply", 1)
        say("ready")

        async def one_round(seq):
            await client.publish("turn", json.dumps({"seq": seq, "text": TEXT}), 1)
            for _ in range(players):
                assert json.loads((await anext(client.messages)).payload)["seq"] == seq

        if role == "referee":
            await time_rounds(one_round)
        async for turn in client.messages:
            await client.publish("reply", json.dumps({"seq": json.loads(turn.payload)["seq"], "text": TEXT}), 1)


if __name__ == "__main__":
    asyncio.run(main(*arguments()))
