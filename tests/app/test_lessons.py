"""Lesson files, and the pages that their steps become."""

import re
from pathlib import Path

import pytest

from sparsephase.app import lessons
from sparsephase.app.lessons.library import read_library
from sparsephase.app.routes import find_page
from sparsephase.app.ui.page import Results
from sparsephase.app.ui.state import read_query
from sparsephase.app.views import read_link

BUILT_IN = read_library()
GOOD = r"""
title = "Größe"
[[step]]
title = "One"
page = "shapes"
settings = { penalty = "mcp", a = 1.5, r = 2 }
controls = ["a", "penalty"]
sliders = { a = [1.1, 4] }
panels = ["score"]
text = '''
The $\theta$ of $\rho$.
'''
"""


def view_at(link, folder=None):
    """For pages that need no workers."""
    address = read_link(link, folder)
    return address.page.view(address.reading.state, Results(client=None))


def test_what_comes_with_the_program_is_complete():
    assert BUILT_IN.faults == {} and BUILT_IN.warnings() == []
    assert len(BUILT_IN.guided) == 8
    for lesson in BUILT_IN.guided.values():
        assert all(step.task and "$" in step.text and step.controls for step in lesson.steps)
        assert not re.search("click|hover", " ".join(step.task for step in lesson.steps), re.I)
    pictures = Path(lessons.__file__).parents[1] / "assets" / "gallery"
    paths = [path for source in BUILT_IN.gallery.values() for path in source.paths()]
    wanted = {f"{path}-{theme}.webp" for path in paths for theme in ("light", "dark")}
    assert {file.name for file in pictures.iterdir()} == wanted
    assert all(step.note for source in BUILT_IN.gallery.values() for step in source.steps)


@pytest.mark.parametrize("lesson", BUILT_IN.lessons().values(), ids=lambda lesson: lesson.name)
def test_each_step_opens_at_its_settings_with_its_controls(lesson):
    for path, step in zip(lesson.paths(), lesson.steps, strict=True):
        reading = read_link(path).reading
        assert reading.state == read_query(step.page.controls(), step.settings).state
        assert set(step.controls) <= reading.shown.keys()


def test_the_manuals_lesson_loads(tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "teaching.md").read_text("utf-8")
    (tmp_path / "mcp.toml").write_text(re.search(r"```toml\n(.*?)```", manual, re.S)[1], "utf-8")
    assert read_library(tmp_path).faults == {}
    assert "no bias" in view_at("lesson-mcp-1?r=3", tmp_path).verdict
    assert "a bias of 0.05" in view_at("lesson-mcp-1?r=2.9", tmp_path).verdict


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_files_load_as_editors_save_them(tmp_path, encoding, newline):
    (tmp_path / "02 My Größe.TOML").write_text(GOOD, encoding, newline=newline)
    (tmp_path / "._02 My Größe.toml").write_bytes(b"\0\5\xff")
    library = read_library(tmp_path)
    assert library.faults == {}
    lesson = library.guided["lesson-my-gr%C3%B6%C3%9Fe"]
    assert (lesson.title, lesson.steps[0].text) == ("Größe", "The $\\theta$ of $\\rho$.\n")
    assert find_page(lesson.paths()[0], tmp_path).title == "One"
    assert read_link("lesson-my-größe-1", tmp_path).page.title == "One"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"One"', "One", "line 4"),
        ("Größe", "Größe".encode("cp1252"), "not UTF-8"),
        ("[[step]]", "[step]", "two brackets"),
        ('title = "Größe"', "", "title is missing"),
        ("controls", "control", "“control” is not a key"),
        ('"shapes"', '"learn"', "“learn” is not a page"),
        ("a = 1.5", "a = -1", "Step 1: a must be a number"),
        ("a = 1.5", "a = [1]", "a must be a number"),
        ("r = 2", "rr = 2", "“rr” is not a setting"),
        ('["a", "penalty"]', '"a"', "controls must be a [list]"),
        ('["a", "penalty"]', "[{}]", "not a control"),
        ('["score"]', '["roc"]', "“roc” is not a panel"),
        ("[1.1, 4]", "[4, 1.1]", "[low, high]"),
        ("[1.1, 4]", "3", "[low, high]"),
        ("{ a = [", "{ penalty = [", "not a slider"),
        pytest.param("[[step]]", "#" * 1_000_000, "at most 1,000,000 bytes", id="huge"),
    ],
)
def test_a_faulty_file_is_named_and_breaks_nothing_else(tmp_path, old, new, cause):
    new = new if isinstance(new, bytes) else new.encode()
    (tmp_path / "bad.toml").write_bytes(GOOD.encode().replace(old.encode(), new))
    (tmp_path / "good.toml").write_text(GOOD, "utf-8")
    library = read_library(tmp_path)
    assert library.faults["lesson-bad"].startswith("bad.toml: ")
    assert cause in library.faults["lesson-bad"]
    assert list(library.guided) == [*BUILT_IN.guided, "lesson-good"]
    assert "bad.toml" in str(find_page("learn", tmp_path).below[0])


@pytest.mark.parametrize("quotes", ['"', '"""', "'", "'''"])
def test_maths_keeps_its_backslashes_in_any_quotes(tmp_path, quotes):
    maths = r"$r \neq 0,\, \nu \ne \beta \to \frac{\rho}{\theta} \|\lambda\| \underline{\tau}$"
    lesson = GOOD.partition("text =")[0] + f"text = {quotes}{maths}{quotes}\n"
    (tmp_path / "a.toml").write_text(lesson + r'note = "a\nnew\tline \u03bb \\nu \""', "utf-8")
    step = read_library(tmp_path).guided["lesson-a"].steps[0]
    assert (step.text, step.note) == (maths, 'a\nnew\tline λ \\nu "')


@pytest.mark.parametrize(
    ("title", "shown"),
    [(r"Why $\ell_1$ needs $\lambda$", "Why ℓ₁ needs λ"), ("For $5 or $10", "For $5 or $10")],
)
def test_maths_in_a_title_becomes_symbols(tmp_path, title, shown):
    (tmp_path / "a.toml").write_text(GOOD.replace("One", title), "utf-8")
    assert find_page("lesson-a-1", tmp_path).title == shown


def test_a_bare_name_is_the_first_step_unless_it_is_a_step_too(tmp_path):
    for name in "week", "week 1", "week 2":
        (tmp_path / f"{name}.toml").write_text(GOOD, "utf-8")
    found = [find_page(f"lesson-week{end}", tmp_path).path for end in ("", "-1", "-2")]
    assert found == ["lesson-week-1", "lesson-week-1", "lesson-week-2-1"]


def test_a_control_is_reported_only_if_nothing_can_show_it(tmp_path):
    lasso = GOOD.replace('"mcp"', '"l1"').replace("sliders =", "#")
    (tmp_path / "fine.toml").write_text(lasso, "utf-8")
    (tmp_path / "vain.toml").write_text(lasso.replace('"a", "penalty"', '"a"'), "utf-8")
    [warning] = read_library(tmp_path).warnings()
    assert warning.startswith("vain.toml: Step 1: The control a is hidden")


def test_a_name_in_use_and_unreadable_places_are_faults(tmp_path):
    (tmp_path / "bias.toml").write_text(GOOD, "utf-8")
    (tmp_path / "gone.toml").symlink_to(tmp_path / "nothing")
    (tmp_path / "folder.toml").mkdir()
    library = read_library(tmp_path)
    assert library.faults.keys() == {"lesson-bias", "lesson-gone", "lesson-folder"}
    assert library.guided == BUILT_IN.guided
    assert "folder cannot be read" in str(read_library(tmp_path / "bias.toml").faults)


def test_a_step_shows_its_own_part_of_the_page(tmp_path):
    (tmp_path / "good.toml").write_text(GOOD, "utf-8")
    view = view_at("lesson-good-1", tmp_path)
    assert list(view.figures) == ["score"]
    assert view.figures["score"].x.sets is None  # r has no control here
    assert view.links == {"Full page": "shapes?penalty=mcp&a=1.5&r=2"}
    assert find_page("lesson-good-2", tmp_path) is None


def test_a_setting_yields_where_another_control_makes_it_illegal(tmp_path):
    lesson = GOOD.replace("a = 1.5", "a = 0.5")
    (tmp_path / "good.toml").write_text(lesson, "utf-8")
    assert read_link("lesson-good-1", tmp_path).reading.state["a"] == 0.5
    assert read_link("lesson-good-1?penalty=scad", tmp_path).reading.state["a"] == 3.7


def test_a_step_never_shows_the_readers_upload():
    page = find_page("lesson-cross-validation-2")
    assert read_query(page.controls(), {"upload": "abc"}).state["upload"] == ""
