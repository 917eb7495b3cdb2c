// A guessing player in JavaScript, which steps by one against the error.
//
// npm install --prefix examples/javascript
// sociobus run examples/javascript/scenario.toml

import mqtt from "mqtt";

const login = JSON.parse(process.env.SOCIOBUS_LOGIN);
const { host, port, username, password } = login;
const client = mqtt.connect({ host, port, username, password, clientId: login.client_id });

client.on("connect", async () => {
  await client.subscribeAsync(login.inbox, { qos: 1 });
  client.publish(login.status, JSON.stringify({ kind: "ready" }), { qos: 1 });
});

client.on("message", (topic, payload) => {
  const { kind, body, conversation, id } = JSON.parse(payload);
  if (kind !== "your_turn") return;
  const [low, high] = body.rules.guess_range;
  const told = body.feedback;
  const wanted = told ? told.guesses[body.seat] + (told.verdict === "too low" ? 1 : -1) : (low + high) >> 1;
  const guess = { number: Math.min(Math.max(wanted, low), high), attempt: body.attempt };
  const reply = { kind: "guess", body: guess, conversation, cause: id };
  client.publish(login.outboxes[topic.split("/").pop()], JSON.stringify(reply), { qos: 1 });
});
