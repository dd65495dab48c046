"""What a teacher meets: a remote, a low projector, phones, mistyped links and lesson files."""

import pytest
from browsing import Tab
from serving import Server

PHONE = {"width": 390, "height": 844}


def box(tab, selector):
    return tab.page.locator(selector).first.bounding_box()


def test_a_remote_turns_the_page_wherever_the_focus_is(tab):
    tab.open("lesson-bias-3?projector=1")
    for field, step in ("input[value=l1]", 2), ("#box-r", 1):
        tab.settle().page.focus(field)
        tab.page.keyboard.press("PageUp")
        tab.page.wait_for_selector(f"#page-lesson-bias-{step}")
    assert tab.query() == {"projector": "1"}


def test_a_remote_changes_no_setting_and_escape_releases_a_slider(tab):
    keyboard = tab.open("shapes?projector=1").page.keyboard
    for key in ("PageDown", "PageDown", "ArrowDown", "PageDown", "PageUp", "PageUp"):
        keyboard.press(key)
    assert tab.query() == {"projector": "1"}
    tab.open("lesson-bias?projector=1")
    for key in ("ArrowDown", "Escape", "ArrowRight"):
        keyboard.press(key)
    tab.page.wait_for_selector("#page-lesson-bias-2")


@pytest.mark.parametrize("path", ["recovery", "regression"])
def test_the_main_plots_axis_is_on_a_low_projectors_screen(tab, path):
    tab.page.set_viewport_size({"width": 1280, "height": 720})
    title = box(tab.open(f"{path}?projector=1"), "[data-panel=plane] .xtitle")
    assert 500 < title["y"] + title["height"] <= box(tab, "#notes")["y"] <= 720


def test_best_leaves_a_steps_own_lambda(tab):
    assert "the sparsest" in tab.open("figure-scad-14").text("#verdict")
    tab.page.get_by_role("button", name="Best", exact=True).click()
    tab.page.wait_for_selector("button[aria-pressed=true]:text-is('Best')", timeout=20_000)


def test_a_step_speaks_of_what_it_shows(tab):
    assert "above the plot" not in tab.open("lesson-bias-4?noise=3").text("#notes")
    assert "no false positive above" in tab.open("lesson-donoho-tanner-1?alpha=0.352").text(
        "#verdict"
    )


def test_on_a_phone_labels_keep_apart_and_a_slider_is_by_its_plot(tab):
    tab.page.set_viewport_size(PHONE)
    tab.open("lesson-horseshoe-2")
    upper, lower = (box(tab, f".annotation-text:has-text('{t}')") for t in ("Recovered", "gain"))
    assert upper["y"] + upper["height"] < lower["y"]
    for path in "lesson-horseshoe-2", "lesson-bias-2":
        plot, slider = box(tab.open(path), "figure:visible"), box(tab, "input[type=range]:visible")
        assert 0 < slider["y"] - plot["y"] - plot["height"] < 120


def test_a_mistyped_link_is_not_taken_in_silence(tab):
    errors = tab.open("regression/?alhpa=0.7&hide=rhoo&utm_source=mail").text("#complaints")
    assert "SCAD" in tab.text("#verdict") and tab.page.url.startswith(f"{tab.url}regression?")
    assert "“alhpa”" in errors and "mean alpha?" in errors and "mean rho?" in errors
    assert "utm" not in errors


def test_a_teachers_files_load_or_say_why_not(browser, tmp_path):
    step = '[[step]]\ntitle = "On $\\lambda$"\npage = "shapes"\ntext = "If $r \\neq 0$"\n'
    vain = 'settings = { penalty = "l1" }\ncontrols = ["a"]\nsimulate = true'
    with Server(tmp_path, "--workers", "1") as server, browser.new_page() as page:
        folder, tab = server.data_dir / "lessons", Tab(page, server.url)
        tab.open("learn")
        assert str(folder) in server.log()
        (folder / "lecture10.toml.txt").write_text(f'title = "Ten"\n{step}{vain}')
        (folder / "lecture2.toml").write_text(f'title = "Two $\\ell_1$"\n{step}')
        (folder / "lecture2.toml.txt").write_text(f'title = "Again"\n{step}')
        faults = tab.open("learn").text(".faults")
        assert page.locator(".lessons h3").all_inner_texts()[-2:] == ["Two ℓ₁", "Ten"]
        assert (
            "lecture2.toml.txt: Its address, lesson-lecture2, is taken by lecture2.toml" in faults
        )
        assert "control a is hidden" in faults and "simulate does nothing" in faults
        assert tab.open("lesson-lecture2").text(".step h2") == "On λ"
        page.wait_for_selector(".step mjx-container [data-c='2260']", state="attached")  # ≠
