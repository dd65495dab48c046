from browsing import Tab

from sparsephase.solvers.imaging.pictures import as_image, load_picture


def title(tab, panel):
    return tab.text(f"[data-panel={panel}] h2")


def shown(tab, panel):
    return tab.page.get_attribute(f"[data-panel={panel}] .imagelayer image", "href")


def test_crossing_a_line_brings_that_picture_back(tab):
    tab.open("image?picture=stars&alpha=0.15")
    for alpha, exact in (0.15, 0), (0.24, 1), (0.32, 2):
        tab.type("alpha", alpha)
        assert [title(tab, panel).endswith("exact") for panel in ("chosen", "lasso")] == [
            exact > 0,
            exact > 1,
        ]
    last = shown(tab, "chosen")
    assert "by iteration 3," in tab.type("step", 3).text("#verdict")
    assert shown(tab, "chosen") != last
    assert "only a guide" in tab.choose("sampling", "fourier").text("#notes")


def test_an_uploaded_picture_is_private_is_no_table_and_can_be_deleted(tab, browser, tmp_path):
    file = tmp_path / "<b>holiday.jpg"
    as_image(load_picture("shapes", 256)).convert("RGB").crop((0, 0, 251, 170)).save(file)
    tab.open("image?size=64&alpha=0.5").page.set_input_files("input[type=file]", file)
    tab.page.wait_for_selector(".uploads li")
    assert tab.text(".uploads li").startswith(file.name)
    assert title(tab.settle(), "original") == "Original, 10% kept"
    assert title(tab, "lasso").endswith("exact") and "photo" not in tab.query()
    assert tab.page.request.get(tab.url + "upload").json()["tables"] == []
    refused = tab.page.request.post(tab.url + "picture/upload", data=b"hello")
    assert refused.status == 400 and "not a PNG" in refused.json()["error"]

    photo = tab.page.evaluate("sessionStorage.photo")
    with browser.new_context() as context:
        other = Tab(context.new_page(), tab.url).open("image?size=64")
        other.page.evaluate("photo => sparsephase.set({photo})", photo)
        assert "another browser" in other.settle().text("#complaints")
        assert other.page.request.get(tab.url + "picture/upload").json()["files"] == []

    tab.page.on("dialog", lambda dialog: dialog.accept())
    tab.page.click(".uploads li button:last-child")
    tab.page.wait_for_selector(".uploads li", state="detached")
    assert title(tab.settle(), "original") == "Original, 64 × 64"
