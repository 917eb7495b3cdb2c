// The page's requests to the dashboard's process.

const TOKEN = new URLSearchParams(location.search).get("token") ?? "";
const BODIES_PER_REQUEST = 200;
const BODIES_KEPT = 3000;

export const address = (path, query = {}) => `/${path}?${new URLSearchParams({ ...query, token: TOKEN })}`;

async function request(path, query, options) {
  const response = await fetch(address(path, query), options);
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

export const news = (since, version) => request("news", { since, version });
export const view = (place) => request("view", place);
export const search = (text, since) => request("search", { text, since });
export const ask = (person, text) => request("questions", {}, { method: "POST", body: JSON.stringify({ person, text }) });

/** What the study makes of each of these messages. */
export async function assess(messages) {
  const [numbers, found] = [messages.map((message) => message.number), []];
  while (numbers.length) found.push(...(await request("assessments", { numbers: numbers.splice(0, BODIES_PER_REQUEST).join(",") })));
  return found;
}

const kept = new Map();

/** The bodies of these messages, in their order. A missing message has an undefined body. */
export async function bodies(messages) {
  const numbers = [...new Set(messages.filter(Boolean).map((message) => message.number))];
  const found = new Map(numbers.map((number) => [number, kept.get(number)]));
  const lacking = numbers.filter((number) => !found.get(number));
  while (lacking.length) {
    const batch = lacking.splice(0, BODIES_PER_REQUEST);
    const lines = await request("messages", { numbers: batch.join(",") });
    batch.forEach((number, place) => found.set(number, lines[place].body));
  }
  for (const [number, body] of found) {
    kept.delete(number); // a Map keeps its order, so the least recently used come first
    kept.set(number, body);
  }
  for (const number of kept.keys()) if (kept.size > BODIES_KEPT) kept.delete(number);
  return messages.map((message) => message && found.get(message.number));
}
