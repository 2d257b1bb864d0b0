import re
from base64 import b64encode
from hashlib import sha256
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from tfacts import render_reports
from tfacts.checks.findings import Call, EntryPointUse, Finding, Report, ResourceUse, Site
from tfacts.reports.html.drawing import draw_calls
from tfacts.reports.html.layout import lay_out
from tfacts.reports.html.matrix import tabulate_resources

READ = EntryPointUse("serve", reads=True, writes=False)
RESTORED = EntryPointUse("restore", reads=False, writes=True)
LARGE = Report(
    "large",
    (Finding("uninitialized-variable", "error", "m", "p", "f", Site("large", node="read@g"), subjects=("lost",)),),
    requests=("serve",),
    load_steps=("restore",),
    resources=(
        *(ResourceUse(f"w{n}", f"w{n}", "variable", (READ, RESTORED)) for n in range(1000)),
        ResourceUse("count", "count", "variable", (EntryPointUse("serve", True, True), RESTORED)),
        ResourceUse("lost", "lost", "variable", (READ,)),
    ),
    calls=(Call("serve", "@f"), Call("@f", "@g"), Call("@g", "@f"), Call("@g", "@g")),
)


def test_the_page_fetches_nothing_and_permits_only_its_own_script():
    page = render_reports("html", [LARGE])
    assert not re.search(r"https?:|src=|@import|<link|url\((?!#)", page)
    (script,) = re.findall(r"<script>(.*?)</script>", page, re.DOTALL)
    assert f"script-src 'sha256-{b64encode(sha256(script.encode()).digest()).decode()}'" in page


def test_the_matrix_folds_alike_resources_and_leads_with_the_odd_ones():
    matrix = tabulate_resources(LARGE)
    assert matrix.entry_points == ["serve", "restore"]
    assert [(row.resources[0], len(row.resources), row.cells) for row in matrix.rows] == [
        ("lost", 1, ("R", "")),
        ("count", 1, ("RW", "W")),
        ("w0", 1000, ("R", "W")),
    ]
    assert render_reports("html", [LARGE]).count('class="name"') == 1002


def test_the_drawing_marks_roles_findings_and_recursion():
    drawing = draw_calls(LARGE)
    assert [(box.name, box.role, box.has_finding) for box in drawing.boxes] == [
        ("serve", "request", False),
        ("restore", "load", False),
        ("@f", "function", False),
        ("@g", "function", True),
    ]
    assert [(arrow.caller, arrow.callee) for arrow in drawing.arrows if arrow.recursive] == [(3, 2), (3, 3)]


def test_a_huge_drawing_keeps_the_functions_near_the_entry_points():
    chain = ["serve", *(f"@f{n}" for n in range(3000))]
    report = Report("deep", requests=("serve",), calls=tuple(Call(*pair) for pair in pairwise(chain))[::-1])
    assert [box.name for box in draw_calls(report).boxes] == chain[:500]
    assert "The 2501 that are furthest" in render_reports("html", [report])


@settings(deadline=None)
@given(st.sets(st.tuples(st.sampled_from("abcdefgh"), st.sampled_from("abcdefgh"))))
def test_any_graph_is_laid_out_with_every_call_and_no_overlap(calls):
    layout = lay_out({name: sorted(callee for caller, callee in calls if caller == name) for name in "abcdefgh"})
    boxes = set(layout.cells.values())
    assert len(boxes) == 8
    assert sorted([*layout.routes, *layout.recursive]) == sorted(calls)
    for (caller, callee), route in layout.routes.items():
        assert (route[0], route[-1]) == (layout.cells[caller], layout.cells[callee])
        assert all(after.column == before.column + 1 for before, after in pairwise(route))
        assert not boxes & set(route[1:-1])
    for caller, callee in layout.recursive:
        reached = {callee}
        for _ in boxes:
            reached |= {end for start, end in calls if start in reached}
        assert caller in reached
