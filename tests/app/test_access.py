"""Who gets in, and what one visitor can see of another."""

import mimetypes
import re
import socket
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
import requests
from click.testing import CliRunner
from flask import Flask
from serving import eventually
from toy_server import Browser, Diary, Rolls, ToyServer, alive, undisturbed
from werkzeug.test import Client

from sparsephase.app.cli import main, serve
from sparsephase.app.fields import InputError
from sparsephase.app.server.access import Gate
from sparsephase.app.server.options import WebOptions
from sparsephase.app.server.web import guard


def gate(check_health=lambda: None, **options):
    server = Flask(__name__)
    for rule in ("/", "/<path:rest>"):
        server.add_url_rule(rule, rule, lambda rest="": "inside", methods=["GET", "POST"])
    return Client(Gate(server, WebOptions(**options), check_health))


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8050", 200),
        ("127.0.0.1:8050", 200),
        ("[::1]:8050", 200),
        ("Lab.example", 200),
        ("other.example", 403),
        ("localhost.other.example", 403),
        ("127.0.0.1.other.example:8050", 403),
        ("[", 403),
    ],
)
def test_a_loopback_server_answers_only_to_its_own_names(host, status):
    response = gate(hosts=("lab.example",)).get("/", environ_overrides={"HTTP_HOST": host})
    assert response.status_code == status


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Origin": "http://localhost"}, 200),
        ({"Sec-Fetch-Site": "same-origin", "Origin": "https://proxy.example"}, 200),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://localhost:9999"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Sec-Fetch-Site": "same-origin", "Origin": "null"}, 200),
    ],
)
@pytest.mark.parametrize("hosts", [(), None], ids=["loopback", "public"])
def test_cross_site_posts_are_refused_but_links_work(headers, status, hosts):
    assert gate(hosts=hosts).post("/", headers=headers).status_code == status
    assert gate(hosts=hosts).get("/", headers=headers).status_code == 200


def test_a_token_is_exchanged_for_a_cookie_and_covers_every_route():
    browser = gate(token="sésame", hosts=None)
    for path in ("/", "/_dash-layout", "/assets/a.css", "/healthz/x", "/?token=no", "/?token="):
        assert browser.get(path).status_code == browser.post(path).status_code == 401
    assert browser.get("/healthz").status_code == 200
    response = browser.get("/regression?alpha=0.5&token=sésame")
    assert response.location == "/regression?alpha=0.5"
    cookie = response.headers["Set-Cookie"]
    assert "HttpOnly" in cookie and "SameSite=Lax" in cookie and "Secure" not in cookie
    assert browser.post("/_dash-update-component").text == "inside"
    assert gate(token="other").get("/", headers={"Cookie": cookie}).status_code == 401


@pytest.mark.parametrize("path", ["//other.example", "/\\other.example"])
def test_the_exchange_stays_on_this_site(path):
    response = gate(token="t").get("/?token=t", environ_overrides={"PATH_INFO": path})
    assert re.match(r"/[^/\\]", response.location)


def test_a_browser_keeps_the_passes_of_its_last_few_tokens_only():
    browser = gate()
    servers = [gate(token=str(number)).application for number in range(30)]
    for number, browser.application in enumerate(servers):
        browser.get(f"/?token={number}")
    let_in = [browser.get("/").status_code == 200 for browser.application in servers]
    assert let_in == [False] * 22 + [True] * 8


def test_the_page_that_asks_for_the_token_keeps_a_links_text_as_text():
    page = gate(token="t").get("/", query_string={"a": '"><b>', "token": "<i>"}).text
    assert '"><b>' not in page and "&lt;b&gt;" in page and "<i>" not in page


def test_scripts_keep_their_type_whatever_the_system_says(tmp_path):
    (tmp_path / "a.js").touch()
    mimetypes.add_type("text/plain", ".js")
    server = Flask(__name__, static_folder=tmp_path, static_url_path="")
    guarded = Client(guard(server, SimpleNamespace(ping=None), WebOptions()))
    with guarded.get("/a.js") as response:
        assert response.mimetype == "text/javascript"


def test_cookies_are_secure_behind_tls():
    response = gate(token="t").get("/?token=t", headers={"X-Forwarded-Proto": "https"})
    assert "Secure" in response.headers["Set-Cookie"]


def test_the_health_check_needs_the_coordinator():
    def down():
        raise InputError

    assert gate(down).get("/healthz").status_code == 503


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Runs ``serve`` up to the start of its processes, with no real address bound."""

    class Pretending(socket.socket):
        def getsockname(self):
            return self.host, 8050

    def listen(host, port):
        listener = Pretending()
        listener.host = host
        return listener

    def run(*options, **env):
        given = []
        monkeypatch.setattr(serve, "_listen", listen)
        monkeypatch.setattr(serve, "supervise", lambda *arguments: given.extend(arguments))
        arguments = ["serve", "--no-browser", "--data-dir", str(tmp_path), *options]
        return CliRunner().invoke(main, arguments, env=env), given and given[-1]

    return run


def test_any_address_but_loopback_needs_a_token_unless_public(start):
    assert start()[1] == WebOptions(token=None, hosts=("127.0.0.1",))
    result, options = start("--host", "0.0.0.0", SPARSEPHASE_TOKEN="")
    assert len(options.token) >= 24 and f"/?token={options.token}\n" in result.stderr
    assert start(SPARSEPHASE_HOST="0.0.0.0", SPARSEPHASE_TOKEN="given")[1].token == "given"
    public = WebOptions(token=None, hosts=None, machine=socket.gethostname())
    assert start("--host", "0.0.0.0", "--public")[1] == public


def test_a_generated_token_is_kept_until_it_is_renewed(start, tmp_path):
    def token(*options):
        return start("--host", "0.0.0.0", *options)[1].token

    first, file = token(), tmp_path / "store-v1" / "token"
    assert token("--token", "given") == "given" and token() == first
    assert file.stat().st_mode & 0o077 == 0
    assert token("--new-token") == token() != first
    file.write_text("a")  # cut short by a full disk
    assert len(token()) == len(first)
    assert token("--data-dir", str(tmp_path / "other")) != token()


@pytest.mark.parametrize(
    "options",
    [
        ("--public", "--token", "t"),
        ("--new-token", "--token", "t"),
        ("--prefix", "/a b"),
        ("--prefix", "/a/%2E%2E"),
        ("--workers", "0"),
        ("--max-n", "x"),
    ],
)
def test_a_bad_option_is_named(start, options):
    result, _ = start(*options)
    assert result.exit_code == 2 and options[0] in result.stderr


def test_every_option_has_an_environment_variable():
    assert all(option.envvar.startswith("SPARSEPHASE_") for option in serve.serve.params)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """As on Windows and behind a proxy."""
    options = ["--web-server", "waitress", "--prefix", "lab/phase", "--token", "a&b"]
    with ToyServer(tmp_path_factory.mktemp("access"), *options) as server:
        yield server
        family = server.family()
    assert server.process.wait() == 0
    eventually(lambda: not any(map(alive, family)), 30)


def test_waitress_serves_jobs_under_a_prefix(server):
    refused = requests.get(server.url)
    assert refused.status_code == 401 and refused.headers["Server"] == "waitress"
    assert server.url.endswith("/lab/phase/") and requests.get(server.url + "healthz").ok
    ann, job = Browser(server), Rolls(points=2)
    assert {cookie.path for cookie in ann.cookies} == {"/lab/phase/"}
    key = ann("submit", **job.settings())
    eventually(lambda: ann("status", key=key)["state"] == "done")
    assert ann("rows", **job.settings()) == undisturbed(job)


def test_a_visitor_is_one_browser(server):
    ann, bob = Browser(server), Browser(server)
    first = ann("visitor")
    ann.get(server.url)
    assert first == ann("visitor") != bob("visitor")
    assert all(c.has_nonstandard_attr("HttpOnly") and c.value != first for c in ann.cookies)


def test_an_upload_and_its_results_are_for_one_browser_until_it_deletes_them(server, tmp_path):
    ann, bob, diary = Browser(server), Browser(server), Diary(tmp_path)
    upload = ann("upload", table="100")
    assert ann("square", x=2, upload=upload) == 104
    done, running = ann("submit", upload=upload), ann("submit", upload=upload, **diary.held)
    eventually(lambda: ann("status", key=done)["state"] == "done")
    assert ann("rows", upload=upload)[0]["sum"] > 4000

    for action, more in [("square", {"x": 2}), ("rows", {}), ("submit", {}), ("delete-upload", {})]:
        assert "another browser" in bob.ask(action, upload=upload, **more)["error"]
    assert bob("status", key=done) is None
    assert {done, running} <= {job["key"] for job in ann("jobs")} - {j["key"] for j in bob("jobs")}

    worker = diary.process_at("0/0")
    ann("delete-upload", upload=upload)
    eventually(lambda: not alive(worker))
    assert "deleted" in ann.ask("square", x=2, upload=upload)["error"]
    operator = server.client()
    assert operator.uploads.list() == [] and not any(job.upload for job in operator.jobs())
    assert Rolls(upload=upload).rows(operator.read)[0]["trials"] == 0


def test_a_large_body_is_refused(server):
    assert Browser(server).post(server.url + "pid", json=" " * 2**24).status_code == 413


def test_a_folder_or_port_in_use_is_named(server, tmp_path):
    def refusal(port, folder):
        options = ["--no-browser", "--port", str(port), "--data-dir", str(folder)]
        result = CliRunner().invoke(main, options)
        assert result.exit_code == 2
        return result.stderr

    assert f"{server.url} already uses" in refusal(0, server.data_dir)
    assert "--port" in refusal(urlsplit(server.url).port, tmp_path)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (["--allow-frame", "https://a.example"], "--public"),
        (["--public", "--allow-frame", "*"], "name a site"),
        (["--public", "--allow-frame", "https://a.example; script-src *"], "name a site"),
    ],
)
def test_only_named_sites_frame_only_a_public_server(options, named, tmp_path):
    result = CliRunner().invoke(main, ["serve", "--data-dir", str(tmp_path), *options])
    assert result.exit_code == 2 and named in result.stderr


def test_a_framed_visitor_is_known_over_tls_and_the_token_stays_behind_the_gate():
    def guarded(**options):
        server = Flask(__name__)
        server.add_url_rule("/", "home", lambda: "inside")
        return Client(guard(server, SimpleNamespace(ping=None), WebOptions(**options)))

    tls = {"X-Forwarded-Proto": "https"}
    cookie = guarded(framers=("https://a.example",)).get("/", headers=tls).headers["Set-Cookie"]
    assert "SameSite=None" in cookie and "Partitioned" in cookie
    assert "SameSite=Lax" in guarded().get("/", headers=tls).headers["Set-Cookie"]
    visitor = guarded(token="secret")
    assert visitor.post("/sharing").status_code == 401
    visitor.get("/?token=secret")
    assert visitor.post("/sharing", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    assert visitor.post("/sharing").json["token"] == "secret"
