"""The opening sentences of a comparison's page: what was compared, and which differences stand."""

import math

from ..formats.metric_names import name_of
from ..formats.sentences import counted, listed, rounded, with_interval
from .comparison import Comparison, Effect

_MOST_EFFECTS = 4


def setup_of(comparison: Comparison) -> list[str]:
    """The runs, and what sets them apart."""
    infos = [info for condition in comparison.conditions for info in condition.infos]
    scenarios = listed(dict.fromkeys(info.scenario["name"] for info in infos))
    sentences = [f"{counted(len(infos), 'run')} of {scenarios}, in {counted(len(comparison.conditions), 'condition')}."]
    for factor, baseline in comparison.baselines.items():
        others = [level for level in comparison.levels[factor] if level != baseline]
        if others:
            sentences.append(f"For {factor}, the baseline {baseline} is compared with {listed(others)}.")
    summaries = [summary for condition in comparison.conditions for summary in condition.summaries]
    models = dict.fromkeys(name for summary in summaries for name in summary.usage.get("models", {}))
    sentences.append(f"Language models: {listed(models)}." if models else "The runs had no language model.")
    return sentences


def findings_of(comparison: Comparison) -> list[str]:
    """The first few effects that stand after the correction, headline measures first, and a count of the rest."""
    if not comparison.effects:
        return ["There is nothing to compare: that takes two conditions one factor apart, and a measure that varies."]
    if not comparison.tests_made:
        return ["There is too little data to tell any difference from chance."]
    headline = comparison.study.headline or ()
    standing = [effect for effect in comparison.effects if effect.is_significant]
    standing.sort(key=lambda effect: effect.measure not in headline)
    made = counted(comparison.tests_made, "comparison")
    if not standing:
        return [f"In {made}, no difference was larger than chance could give. More runs might show one."]
    sentences = [f"{len(standing):,} of {made} showed a difference larger than chance could give."]
    sentences += [_sentence(comparison, effect) for effect in standing[:_MOST_EFFECTS]]
    if len(standing) > _MOST_EFFECTS:
        sentences.append("The others are marked under Effects.")
    return sentences


def _sentence(comparison: Comparison, effect: Effect) -> str:
    """It gives the size of the difference, so the interval is of the size too."""
    difference = effect.difference
    is_share = effect.measure in (comparison.study.shares or ())
    scale = math.copysign(100 if is_share else 1, difference.value)
    interval = difference.interval and sorted(scale * end for end in difference.interval)
    unit = " percentage points" if is_share else ""
    size = with_interval(rounded(scale * difference.value) + unit, interval)
    name = name_of(effect.measure, comparison.study).name
    return f"{name}: {effect.verdict} with {effect.factor} = {effect.level} than with {effect.baseline}, by {size}."
