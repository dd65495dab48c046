"""Uses the dashboard in Chromium through a real nginx, set up as docs/server.md says.

Needs nginx, Chromium and the test extra: ``python tests/deploy/nginx.py``
"""

import re
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect

TESTS = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(TESTS))
from browsing import chromium  # noqa: E402
from serving import Server, eventually  # noqa: E402

TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


@contextmanager
def nginx(folder, upstream):
    documented = re.search(
        r"```nginx\n(.*?)```", (TESTS.parent / "docs/server.md").read_text(), re.S
    )
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()
    (folder / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
        http {{
            access_log off;
            {"".join(f"{name}_temp_path {name};" for name in TEMPORARY)}
            server {{
                listen 127.0.0.1:{address[1]};
                {documented[1].replace("127.0.0.1:8050", upstream)}
            }}
        }}""")

    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(address) == 0

    with subprocess.Popen(["nginx", "-p", folder, "-c", "nginx.conf"]) as process:
        try:
            eventually(listening, 10)
            yield f"http://localhost:{address[1]}/sparsephase/"
        finally:
            process.terminate()


def visit(page, url):
    assert page.request.get(url + "healthz").ok
    assert page.request.get(url).status == 401
    requested, complaints = [], []
    page.on("request", lambda request: requested.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)

    page.goto(url + "regression?n=100&trials=5&token=secret")
    expect(page.locator("#verdict")).to_contain_text("Here")
    assert "token" not in page.url
    verdict = page.inner_text("#verdict")
    page.locator("#slider-lam").press("PageUp")
    expect(page.locator("#verdict")).not_to_have_text(verdict, use_inner_text=True)
    page.click("#submit")
    expect(page.locator("#job-status")).to_contain_text("Done")
    print("ok: the token, a slider and a simulation")

    page.click("nav >> text=Jobs")
    page.on("dialog", lambda dialog: dialog.accept())
    page.click("[data-job=delete]")
    expect(page.locator("#verdict")).to_contain_text("No jobs")
    print("ok: the Jobs page")

    page.click("nav a[href=data]")
    lines = (f"{i % 7 + i % 3},{i % 7},{i % 11},{i / 7:.12f}\n" for i in range(100_000))
    table = {
        "name": "a.csv",
        "mimeType": "text/csv",
        "buffer": ("y,a,b,c\n" + "".join(lines)).encode(),
    }
    with page.expect_response(lambda response: "/upload" in response.url) as uploading:
        page.set_input_files("input[type=file]", table)
    assert uploading.value.ok
    print("ok: an upload past nginx's default limit of 1 MB")

    assert not complaints, complaints
    outside = [link for link in requested if not link.startswith((url, "blob:", "data:"))]
    assert not outside, outside
    print(f"ok: an empty console, and all {len(requested)} requests under the prefix")


def main():
    expect.set_options(timeout=60_000)
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(folder, "--prefix", "/sparsephase", "--token", "secret") as server,
        nginx(Path(folder), urlsplit(server.url).netloc) as url,
        chromium() as browser,
    ):
        server.wait_until_compiled()
        visit(browser.new_page(), url)


if __name__ == "__main__":
    main()
