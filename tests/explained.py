"""What every explanation of a finding must be like."""

import re

from tfacts.checks.catalog import rules
from tfacts.datalog.ruleset import built_in_program


def assert_is_for_people(explanation):
    """No row of a private relation, no place in a rule file, and no more than a screen."""
    lines = [answer.cause for answer in explanation.answers] + [step.text for step in explanation.steps]
    rows = set(re.findall(r"(?<![\w'])(\w+)\(", "\n".join(lines))) - {"argument", "input", "result", "row"}
    private = {name for name, each in built_in_program().declarations.items() if not each.doc}
    is_users_check = "(" not in explanation.fact and explanation.fact not in rules()  # Its names may hide private ones.
    assert is_users_check or not rows & private, str(explanation)
    assert ".dl:" not in str(explanation)
    assert len(str(explanation).splitlines()) <= 18 * len(explanation.answers), str(explanation)


def assert_explains(explanation, rule, report):
    findings = [each for each in report.findings if each.rule == rule]
    assert explanation.matches == len(findings)
    assert_is_for_people(explanation)
    for answer in explanation.answers:
        top = explanation.steps[answer.step]
        finding = next(each for each in findings if each.message == top.text)
        assert (answer.predicts, answer.fix) == (finding.predicts, finding.fix)
        # Only a pass that fails as it edits leaves no proof.
        has_steps = any(step.parent == answer.step for step in explanation.steps)
        assert has_steps or (rule, finding.cause) == ("pass-refused", "other"), str(explanation)
