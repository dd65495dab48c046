"""Views outside the dashboard: files with sliders, a copied link, and another site's frame."""

import re
import threading
from dataclasses import replace

from browsing import Tab
from playwright.sync_api import expect
from serving import Server
from werkzeug import Response
from werkzeug.serving import make_server

from sparsephase.app.lessons.library import read_library
from sparsephase.app.publishing.course import save_sliding
from sparsephase.app.publishing.words import step_html
from sparsephase.app.views import open_view


def open_offline(tab, file):
    tab.page.context.set_offline(True)
    tab.url = file.as_uri()
    tab.page.goto(tab.url)
    tab.page.wait_for_selector("section:last-child .scatterlayer", state="attached")
    assert file.stat().st_size < 10e6


def test_two_sliders_work_offline_and_give_the_dashboards_numbers(tab, tmp_path):
    file = tmp_path / "f.html"
    save_sliding("shapes?penalty=mcp&r=2.5", file, ["r", "lam"], data_dir=tmp_path, positions=9)
    open_offline(tab, file)
    assert tab.page.locator("output").all_inner_texts() == ["2.5", "1"]
    tab.page.fill("[name=r]", "8")
    tab.page.press("[name=lam]", "End")
    assert tab.page.locator("output").all_inner_texts() == ["6", "5"]
    view = open_view("shapes?penalty=mcp&r=6&lam=5", data_dir=tmp_path)
    assert tab.text(".verdict") == view.verdict
    drawn = tab.page.evaluate("Array.from(document.querySelector('.plots > *')._fullData[2].y)")
    assert drawn == list(view.figures["score"].traces[2]["y"])


def test_a_whole_lesson_works_offline(tab, tmp_path):
    file, lesson = tmp_path / "f.html", read_library().guided["lesson-bias"]
    save_sliding(lesson.name, file, data_dir=tmp_path, positions=2)
    open_offline(tab, file)
    assert tab.page.locator("h2").all_inner_texts() == [step.title for step in lesson.steps]
    tab.page.locator("[name=r]").nth(1).press("End")
    first, second, *_ = tab.page.locator(".verdict").all_inner_texts()
    assert "r = 3," in first and "r = 8, SCAD gives 8, with no bias" in second


def test_a_lessons_maths_is_all_set_and_its_html_stays_text():
    steps = [step for lesson in read_library().lessons().values() for step in lesson.steps]
    for step in steps:  # maths that cannot be set comes out as code
        written = f"{step.text}{step.task}{step.note}".count("`") // 2
        assert not re.search(r"[\\$]", words := step_html(step))
        assert words.count("<code") == written
    words = step_html(replace(steps[0], text=r"<img src=x> $\text{<img src=x>} < 1$"))
    assert "<math" in words and "<img" not in words


def test_a_copied_link_lets_a_student_in_and_says_so(browser, tmp_path):
    with (
        Server(tmp_path, "--workers", "1", "--token", "a&b", "--prefix", "/lab") as server,
        browser.new_context(permissions=["clipboard-read"]) as teacher,
        browser.new_page() as student,
    ):
        tab = (
            Tab(teacher.new_page(), server.url).open("shapes?projector=1&token=a%26b").type("r", 5)
        )
        tab.page.get_by_role("button", name="Copy link").click()
        expect(tab.page.get_by_role("dialog")).to_contain_text("Link copied")
        assert "carries this server's token" in tab.text("#sharing")
        student.goto(tab.page.evaluate("navigator.clipboard.readText()"))
        assert "r = 5," in Tab(student, server.url).settle().text("#verdict")


def test_only_a_named_site_frames_the_server(browser, tmp_path):
    with make_server("127.0.0.1", 0, lambda *call: course(*call), threaded=True) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        named, other = (f"http://{name}:{site.port}" for name in ("localhost", "127.0.0.1"))
        options = "--workers", "1", "--public", "--allow-frame", named
        with Server(tmp_path, *options) as server, browser.new_page() as page:
            frame = f'<iframe width=900 height=700 src="{server.url}lesson-bias-1"></iframe>'
            course = Response(frame, mimetype="text/html")
            page.goto(named)
            inside = page.frame_locator("iframe")
            inside.locator("#box-r[aria-invalid]").fill("5")
            inside.locator("#box-r").press("Enter")
            expect(inside.locator("#verdict")).to_contain_text("r = 5,", timeout=60_000)
            with page.expect_console_message(lambda message: "frame-ancestors" in message.text):
                page.goto(other)
        site.shutdown()


def test_pages_work_where_a_frame_is_denied_storage(tab):
    denied = "{ configurable: true, get() { throw new DOMException('', 'SecurityError'); } }"
    tab.page.add_init_script(f"Object.defineProperty(window, 'sessionStorage', {denied})")
    assert "r = 5," in tab.open("shapes").type("r", 5).text("#verdict")
