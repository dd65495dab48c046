import csv

from browsing import Tab
from playwright.sync_api import expect

PATIENT = {"timeout": 90_000}


def row(tab, section, n):
    """Tests share a server, so each tells its jobs by their N."""
    return tab.page.locator(f"#jobs-{section} tr", has_text=f"N = {n}")


def test_a_finished_job_links_back_and_can_be_saved_and_deleted(tab):
    tab.open("regression?n=111&trials=3&rho=0.15").simulate()
    tab.page.click("nav >> text=Jobs")
    job = row(tab, "finished", 111)
    expect(job).to_contain_text("3 of 3", **PATIENT)
    assert "Simulations and fits take" in tab.text("#jobs-disk")
    with tab.download("tr:has-text('N = 111') >> text=CSV").open() as table:
        assert {(r["trials"], bool(r["method_version"])) for r in csv.DictReader(table)} == {
            ("3", True)
        }

    job.locator("a[data-route]").click()
    expect(tab.page.locator("#job-status")).to_contain_text("Done", **PATIENT)
    assert tab.query()["rho"] == "0.15"

    tab.open("jobs")
    tab.page.once("dialog", lambda dialog: dialog.accept())
    job.locator("text=Delete").click()
    expect(job).to_have_count(0, **PATIENT)
    assert tab.open("regression?n=111&trials=3&rho=0.15").text("#job-status") == ""


def test_a_running_job_shows_its_progress_and_only_its_visitor_can_cancel_it(tab, browser, url):
    tab.open("regression?n=333&trials=100000").page.click("#submit")
    expect(tab.page.locator("#cancel")).to_be_visible(**PATIENT)
    job = row(tab.open("jobs"), "active", 333)
    cancel = job.locator("text=Cancel")
    try:
        expect(job).to_contain_text("Running", **PATIENT)
        cancel.focus()
        done = job.locator("progress").get_attribute("value")
        expect(job.locator("progress")).not_to_have_attribute("value", done, **PATIENT)
        expect(cancel).to_be_focused()

        with browser.new_context() as other:
            stranger = Tab(other.new_page(), url).open("jobs")
            expect(row(stranger, "active", 333)).to_be_visible(**PATIENT)
            assert row(stranger, "active", 333).locator("button").count() == 0
            for action in ("cancel", "delete"):
                route = cancel.get_attribute("value").replace("cancel", action)
                assert "omeone else" in other.request.post(url + route).json()["refusal"]
    finally:
        cancel.click()
    expect(row(tab, "stopped", 333)).to_contain_text("Cancelled", **PATIENT)


def test_a_cancelled_cv_offers_no_empty_table_and_resumes(tab):
    tab.open("data?example=correlated&seed=17&random_starts=1&penalty=l1").page.click("#submit")
    tab.page.click("#cancel")
    expect(tab.page.locator("#job-status")).to_contain_text("Cancelled", **PATIENT)
    job = tab.open("jobs").page.locator("tr", has_text="correlated example")
    expect(tab.page.locator("#jobs-stopped")).to_contain_text("correlated example")
    for link in job.locator("a[download]").all():  # a whole start may have been run by now
        assert "cv" in tab.page.request.get(tab.url + link.get_attribute("href")).text()
    job.locator("text=Resume").click()
    expect(job).not_to_contain_text("Cancelled", **PATIENT)
    tab.page.request.post(tab.url + job.locator("button").get_attribute("value"))
