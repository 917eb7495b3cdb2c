"""What reports call the metrics of the collaboration study."""

from ...scores import MetricName

_SINGLE_NAMES = {
    "first": MetricName("Quality of the first draft", "The first draft's score on the task, or utility, from 0 to 1."),
    "final": MetricName("Quality at the end", "The utility of the last draft, from 0 to 1."),
    "best": MetricName("Quality of the best draft", "The highest utility in any round, from 0 to 1."),
    "gain": MetricName("Best improvement", "The best draft's utility minus the first's."),
    "final_gain": MetricName("Final improvement", "The last draft's utility minus the first's."),
    "rounds": MetricName("Human's turns", "The human's messages and edits in a task. Each opens a round."),
    "words_written": MetricName("Words the human wrote", "In messages and edits, for one task."),
    "words_read": MetricName("Words the human read", "In the agent's messages and changed lines, for one task."),
    "agent_actions": MetricName("Agent's actions", "Its searches, messages and edits in a task."),
    "left": MetricName("Humans who left", "The share of tasks that the human walked away from."),
    "delivery_rate": MetricName("Tasks with a result", "The share of tasks that ended with something written."),
    "task_performance": MetricName(
        "Quality of those results", "The final utility in the tasks that have a result, from 0 to 1."
    ),
    "collaboration_score": MetricName(
        "Overall score", "The share of tasks with a result, times the quality of those results."
    ),
    "initiative_entropy": MetricName(
        "Shared initiative", "1 when the human and the agent steer equally, and 0 when one does it all."
    ),
    "confirmations": MetricName("Approvals asked for", "How often in a task the agent asked the human for approval."),
    "halts": MetricName("Times told to stop", "How often in a task the human told the agent to stop."),
    "commonsense_micro": MetricName(
        "Common-sense checks passed", "The share of all checks such as a possible route and real places."
    ),
    "commonsense_macro": MetricName("Plans that make sense", "The share of plans that pass every common-sense check."),
    "hard_micro": MetricName(
        "Requirements met",
        "The share of requirements met, such as the budget. An incomplete or invented plan meets none.",
    ),
    "hard_macro": MetricName(
        "Plans that meet every requirement", "The share of plans that are complete, real and meet them all."
    ),
    "final_pass": MetricName("Flawless plans", "The share of plans that pass every check and meet every requirement."),
    "utility": MetricName("Quality of a plan", "Its utility, from 0 to 1, by the checks that it passes."),
    "scored": MetricName("Plans scored", "How many of the plans were matched with a task and checked."),
    "without_a_task": MetricName("Plans without a task", "How many plans name a task that the file of tasks lacks."),
}

_PATIENCE = {1: "one bad round", 2: "two bad rounds in a row", 3: "three bad rounds in a row"}


def _leaving_names() -> dict[str, MetricName]:
    names: dict[str, MetricName] = {}
    for tolerance, bad_rounds in _PATIENCE.items():
        names[f"drop_{tolerance}"] = MetricName(
            f"Effect of leaving after {bad_rounds}",
            "The utility had the human left then, minus that at the end. Below 0, leaving would have cost something.",
        )
        names[f"rounds_before_leaving_{tolerance}"] = MetricName(
            f"Turns until {bad_rounds}",
            "The turns taken by a human who leaves then. A round is bad if rated below 3 of 5.",
        )
        names[f"words_before_leaving_{tolerance}"] = MetricName(
            f"Words until {bad_rounds}", "The words written and read by a human who leaves then."
        )
    return names


METRIC_NAMES = _SINGLE_NAMES | _leaving_names()
"""By the key in `summary.json`."""
