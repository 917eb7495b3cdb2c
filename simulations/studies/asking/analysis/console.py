"""The asking study in the terminal: a line per message, and each answer with its tree and its lines."""

from typing import Any

from rich.console import Console
from rich.tree import Tree

from .....agents.asking.messages import Answer, Findings, PartnerTurn, Question, Request, Said, Tell
from .....agents.asking.plan import Quote
from ....console.output import literal
from ....run_folder import Run
from ....run_formats import Summary, Traced
from ..answer_key import AskingKey
from .trace_reading import QuestionRoute, given_answers, question_routes, supporting_quotes

NO_ANSWER = "No answer: nothing that was found supports one."

_HEADINGS = {"retrieved": "Retrieved evidence, not a reasoned answer", "computed": "Computed"}
_MOST_ANSWERS_SHOWN = 12
_MOST_QUOTES_SHOWN = 6
_QUOTES_SHOWN_OF_MORE = 3


def answer_heading(answer: Answer) -> str:
    """What to call `answer`, so that quotes found by keyword do not pass for reasoning."""
    return _HEADINGS.get(answer.basis or "", "Answer")


def describe_message(message: Traced) -> str | None:
    """The content of `message` in one line, or None if there is nothing to show."""
    kind = message.kind
    body = message.body
    if message.to is None:
        return None
    if kind == Said.kind and body.get("private"):
        return "(private)"
    if kind in (Said.kind, Question.kind, Answer.kind):
        return str(body.get("text") or "(nothing)")
    if body.get("says"):
        return str(body["says"])
    if kind in (Request.kind, PartnerTurn.kind):
        return "; ".join(slot["need"] for slot in body["slots"])
    if kind == Findings.kind:
        return "; ".join(fact["value"] for slot in body["slots"] for fact in slot["facts"]) or "(nothing)"
    if kind == Tell.kind:
        return f"{len(body['lines'])} lines of chat"
    return str(body) if body else None


def show_results(run: Run, summary: Summary, console: Console) -> None:
    """Print the answers, if they are few, and warn of settings that the user may not have meant."""
    if len(summary.items) <= _MOST_ANSWERS_SHOWN:
        _show_answers(run, summary, console)
    if summary.metrics.get("private_disclosed"):
        _warn(console, "\nPrivate lines reached people who had not heard them. --set privacy=true stops that.")
    settings = run.info.scenario
    if settings["model"] not in (None, "rules") and settings.get("checks") is False:
        _warn(console, "\nThe model's replies were taken on trust. --set checks=true has code check them.")
    has_memory = settings.get("clear_memory", True) or (settings["embeddings"] and settings["fuzzy_memory"])
    if not has_memory:
        _warn(console, "\nThe assistants had no memory: clear_memory is off, and there are no embeddings.")


def _warn(console: Console, warning: str) -> None:
    console.print(warning, style="yellow")


def _show_answers(run: Run, summary: Summary, console: Console) -> None:
    key = AskingKey.of(run)
    conversations = key.conversations()
    routes = question_routes(run)
    answers = given_answers(run)
    for item in summary.items:
        console.print()
        console.print(literal(f"{item['asker']} asks: {item['question']}", "bold"))
        if item["error"]:
            console.print(literal(f"  {item['error']}", "red"))
            continue
        conversation = conversations[item["id"]]
        answer = answers[conversation]
        _show_answer(item, answer, console)
        console.print(_tree(item["asker"], routes[conversation], supporting_quotes(answer), key))


def _show_answer(item: dict[str, Any], answer: Answer, console: Console) -> None:
    if answer.text:
        indented = f"{answer_heading(answer)}:\n{answer.text}".replace("\n", "\n  ")
        console.print(literal(indented, "green"), soft_wrap=True)
    else:
        console.print(literal(NO_ANSWER, "yellow"), soft_wrap=True)
    # Friends go unasked only while a slot is open, but an unread line may belong in a list that looks whole.
    limits = [limit for limit in answer.limits if not answer.text or limit == "max_lines"]
    if limits:
        console.print(f"The search was cut short by {' and '.join(limits)}. Try more with --set.")
    if item["setbacks"]:
        _warn(console, f"Steps that got no usable reply from a model or a friend: {item['setbacks']}.")


def _tree(asker: str, route: QuestionRoute, quotes: list[Quote], key: AskingKey) -> Tree:
    """Who asked whom, with each quote under the one who held it."""
    root = Tree(literal(asker, "bold"), guide_style="dim")
    branches: dict[str, tuple[Tree, list[str]]] = {}
    for hop in route.hops:
        parent_conversation = hop.conversation.rpartition("/")[0]
        parent, parent_path = branches.get(parent_conversation, (root, []))
        path = [hop.receiver, *parent_path]  # as a quote that is held here would have it
        passed_on_a_quote = any(quote.path[-len(path) :] == path for quote in quotes)
        label = f"{key.names[hop.receiver]}'s assistant" if hop.receiver in key.names else hop.receiver
        branch = parent.add(literal(label, "" if passed_on_a_quote else "dim"))
        branches[hop.conversation] = (branch, path)
        _add_quotes(branch, [quote for quote in quotes if quote.path == path])
    return root


def _add_quotes(branch: Tree, quotes: list[Quote]) -> None:
    shown = quotes if len(quotes) <= _MOST_QUOTES_SHOWN else quotes[:_QUOTES_SHOWN_OF_MORE]
    for quote in shown:
        row = f"{quote.source or f'row {quote.row}'}, " if quote.row else ""
        wording = "(wording withheld)" if quote.withheld else f'"{quote.text}"'
        branch.add(literal(f"{row}{quote.speaker}: {wording}", "cyan"))
    if len(shown) < len(quotes):
        branch.add(literal(f"and {len(quotes) - len(shown)} more lines", "dim"))
