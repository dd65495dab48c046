"""A reader goes through the lessons and the gallery."""

from browsing import Tab
from serving import serving

from sparsephase.app.lessons.library import read_library

LIBRARY = read_library()


def check_step(tab, path, step):
    page = tab.page
    page.wait_for_selector(f"[id='page-{path}']")
    tab.settle()
    if "$" in step.text:
        page.wait_for_selector(".step mjx-container svg")
    page.wait_for_function("!document.querySelector('.step').innerText.includes('$')")
    assert page.locator(".step [data-mml-node=merror]").count() == 0
    assert tab.text("#complaints") == ""
    assert tab.text("#verdict")

    def shown(kind):
        visible = page.locator(f"[data-{kind}]:visible")
        return visible.evaluate_all(f"all => all.map(one => one.dataset.{kind})")

    assert shown("control") == list(step.controls)
    assert shown("panel") == list(step.panels)
    assert page.is_visible("#submit") == step.simulate


def test_next_leads_through_every_lesson(tab):
    tab.open("learn").page.click(".lessons a")
    for lesson in LIBRARY.guided.values():
        for path, step in zip(lesson.paths(), lesson.steps, strict=True):
            check_step(tab, path, step)
            tab.page.click("a[rel=next]")
    tab.page.wait_for_selector("#page-learn")


def test_each_figure_opens_in_one_click(tab):
    tab.open("learn?theme=dark")
    for source in LIBRARY.gallery.values():
        for path, step in zip(source.paths(), source.steps, strict=True):
            tab.page.click(f".gallery a[href='{path}']")
            check_step(tab, path, step)
            tab.page.go_back()


def test_a_presenter_turns_steps_and_moves_sliders_by_key(tab):
    keyboard = tab.open("lesson-bias-1?projector=1").page.keyboard
    keyboard.press("ArrowRight")
    tab.page.wait_for_selector("#page-lesson-bias-2")
    before = tab.settle().text("#verdict")
    keyboard.press("ArrowDown")
    keyboard.press("ArrowRight")
    assert tab.settle().text("#verdict") != before
    keyboard.press("PageUp")
    tab.page.wait_for_selector("#page-lesson-bias-1")
    assert tab.query() == {"projector": "1"}


def test_a_teacher_adds_a_lesson_to_a_running_server(browser, tmp_path):
    folder, words = tmp_path / "course", "<img src=x> and <b>more</b>"
    folder.mkdir()
    lesson = f'title = "{words}"\n[[step]]\ntitle = "{words}"\ntext = "{words}"\npage = "shapes"'
    with serving(tmp_path, "--workers", "1", "--lessons", str(folder), compiled=False) as url:
        tab = Tab(browser.new_page(), url)
        (folder / "Week 1.toml").write_text(lesson.replace("shapes", "shape"))
        assert "Week 1.toml: Step 1: “shape” is not a page" in tab.open("learn").text(".faults")
        assert "Week 1.toml" in tab.open("lesson-week-1-1").text("#complaints")
        (folder / "Week 1.toml").write_text(lesson)
        tab.open("learn").page.click(f".lessons a:has-text('{words}')")
        tab.page.wait_for_selector(".step p")
        assert tab.settle().text(".step").count(words) == 2
        assert tab.page.locator(".page :is(img, b)").count() == 0
        tab.page.close()
    assert tab.console == []
