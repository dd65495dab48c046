from urllib.parse import urlsplit

from browsing import Tab
from playwright.sync_api import expect
from serving import Server

#: As JupyterHub writes the name a+b@c.edu.
OPTIONS = ("--workers", "1", "--prefix", "/user/a%2Bb@c.edu/phase")


def give(page, text):
    page.get_by_label("Token").fill(text)
    page.get_by_role("button", name="Open").click()


def test_a_link_without_the_token_and_a_page_that_outlives_it_both_ask_for_it(browser, tmp_path):
    with browser.new_context() as context:
        with Server(tmp_path, *OPTIONS, "--token", "a&b") as server:
            place, tab = urlsplit(server.url), Tab(context.new_page(), server.url)
            old = {"value": "0" * 56, "domain": place.hostname, "path": place.path}
            context.add_cookies([old | {"name": f"sparsephase-pass-{n:08}"} for n in range(150)])
            assert tab.page.goto(server.url + "jobs?theme=dark").status == 401
            give(tab.page, "a&c")
            expect(tab.page.get_by_role("alert")).to_contain_text("wrong")
            give(tab.page, f" {server.link} ")
            assert "No jobs yet" in tab.settle().text("#verdict")
            assert tab.page.url == server.url + "jobs?theme=dark" and len(context.cookies()) < 140
        with Server(tmp_path, *OPTIONS, "--new-token", "--port", str(place.port)) as server:
            tab.page.evaluate("sparsephase.exchange.send()")  # as it does every ten seconds
            give(tab.page, server.link.partition("token=")[2])
            assert "No jobs yet" in tab.settle().text("#verdict")
            assert tab.query() == {"theme": "dark"}
