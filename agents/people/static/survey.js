// The questions before and after. What has been filled in survives a reload.

import { $, element, keep, kept, setText } from "./page.js";

const TITLES = { before: "Before you start", after: "A few last questions" };

function field(question, answer = "") {
  const text = question.optional ? `${question.text} (optional)` : question.text;
  const shared = { name: `answer-${question.name}`, required: !question.optional };
  if (question.choices.length) {
    const choices = question.choices.map((choice) => {
      const input = element("input", { ...shared, type: "radio", value: choice, checked: choice === answer });
      return element("label", { className: "choice" }, input, choice);
    });
    return element("fieldset", {}, element("legend", { className: "text" }, text), ...choices);
  }
  const [min, max] = question.whole_number ?? [];
  const input = question.whole_number
    ? element("input", { ...shared, type: "number", min, max, value: answer })
    : element("textarea", { ...shared, rows: 3, maxLength: 2000, value: answer });
  return element("label", { className: "field" }, element("span", { className: "text" }, text), input);
}

/** Returns the function that shows a state's questions, if it has any. `act` sends the answers to the lobby. */
export function surveyOf(act) {
  let stage = null;
  let questions = [];

  function answers() {
    const filled = new FormData($("answers"));
    return Object.fromEntries(questions.map(({ name }) => [name, filled.get(`answer-${name}`) ?? ""]));
  }

  $("answers").oninput = () => keep(stage, answers());
  $("answers").onsubmit = (event) => {
    event.preventDefault();
    act({ id: stage, answers: answers() });
  };

  return (state) => {
    $("survey").hidden = !state.questions?.length || state.ended;
    if ($("survey").hidden || state.stage === stage) return;
    stage = state.stage;
    questions = state.questions;
    const earlier = new Map(Object.entries(kept(stage) ?? {}));
    setText($("survey-title"), TITLES[stage]);
    $("fields").replaceChildren(...questions.map((question) => field(question, earlier.get(question.name))));
  };
}
