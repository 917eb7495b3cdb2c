"""Finds the plain name of a metric, in its study's `metric_names` or else from its key."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ...scores import MetricName

if TYPE_CHECKING:
    from ...study import Study

_OF_EVERY_STUDY = {
    "failed_model_replies": MetricName("Failed model replies", "The share of prompts that got no usable reply."),
}


def name_of(key: str, study: "Study[Any]") -> MetricName:
    """The study's name for `key`, which may be `GROUP.METRIC`. Without one it is the key in words, with no meaning."""
    names: Mapping[str, MetricName] = {**_OF_EVERY_STUDY, **study.metric_names}
    if key in names:
        return names[key]
    group, _, metric = key.rpartition(".")
    if metric in names:
        return replace(names[metric], name=f"{names[metric].name} ({group})")
    words = key.replace("_", " ").strip() or key
    return MetricName(words[:1].upper() + words[1:], meaning="")
