"""What reports call the metrics of the asking study."""

from ...scores import MetricName

METRIC_NAMES = {
    "evidence_recall": MetricName(
        "Needed facts found", "The share of the facts that a question needs which its answer cites, from 0 to 1."
    ),
    "score": MetricName(
        "Right answers", "The mean mark against the answer key: 1 is right and 0 is wrong or unanswered."
    ),
    "judged_score": MetricName(
        "Right answers, by a judge", "The mean mark from 0 to 1, with a language model ruling on answers in free text."
    ),
    "answered": MetricName("Questions answered", "The share of questions that got an answer, right or wrong."),
    "people": MetricName(
        "People involved", "How many people's assistants a question reached on average, the asker's included."
    ),
    "most_people": MetricName(
        "Most people involved", "The largest number of people whose assistants one question reached."
    ),
    "fixed_guess": MetricName(
        "Score of a fixed guess", "What giving one well-chosen answer to every question would score: the mark to beat."
    ),
    "human_questions": MetricName(
        "Questions put to humans", "How often assistants turned to their own humans, for one question."
    ),
    "lines_disclosed": MetricName(
        "Chat lines passed on", "Lines that reached somebody who had not heard them, for one question."
    ),
    "lines_quoted": MetricName("Chat lines quoted", "Lines that were passed on word for word, for one question."),
    "private_disclosed": MetricName(
        "Private lines passed on", "Lines marked private that were passed on, for one question."
    ),
    "slots_per_plan": MetricName(
        "Parts in a plan", "How many things to find out, or slots, an assistant splits a question into."
    ),
    "solved_per_update": MetricName(
        "Parts solved at a time", "Slots solved in one step, among the steps that solved any."
    ),
    "solved_share": MetricName(
        "Parts marked solved", "The share of slots that ended a search. An answer can be right without that."
    ),
    "fake_solved_share": MetricName(
        "Parts solved with nothing", "The share of slots that are marked solved and hold no fact."
    ),
    "unsupported_share": MetricName(
        "Parts solved without a source", "The share of slots marked solved that cite no line which the assistant had."
    ),
    "consensus_share": MetricName(
        "Facts kept", "The share of the facts found that were kept after checking them against each other."
    ),
}
"""By the key in `summary.json`."""
