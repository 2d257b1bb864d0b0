"""A resource has a name in the relations, and a label that a person knows it by."""

from __future__ import annotations

from tfacts.datalog.analysis import Analysis


def labels(analysis: Analysis) -> dict[str, str]:
    """By resource. One whose label is its name is left out."""
    return dict(analysis["relabelled"])


def resource_called(text: str, analysis: Analysis) -> str:
    """The resource with this name, or else with this label. If there is none, the text is given back."""
    if any(resource == text for resource, _ in analysis.numbered("resource")):
        return text
    return next((resource for resource, label in labels(analysis).items() if label == text), text)
