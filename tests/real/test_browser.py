"""Pages that need JavaScript, drawn by Debian's Chromium."""

import asyncio
import os
import socket
import tempfile
from pathlib import Path

import pytest

import webseek
from support import sites
from support.fake_programs import is_running
from support.fakes import Reply, by_path, by_request, hang
from support.tools import npm_package
from support.waiting import eventually
from support.web import Web, moved, read, read_as, refusal, text
from webseek.providers.readers.browser import MAX_BROWSERS

APP = "app.example.org"
SWAGGER = npm_package("swagger-ui-dist", "web-apps")
WEBRTC_ON_LOOPBACK = "--allow-loopback-in-peer-connection"  # or with no other interface it would not even try
WORDS = "The widget listens on port 7311. " * 10
OPEN_TO_ALL = {"access-control-allow-origin": "*"}


class Chromium:
    """A wrapper on PATH that notes each start. As root the sandbox cannot start, so it may switch that off."""

    def __init__(self, folder):
        self.program, self._log = folder / "chromium", folder / "starts"
        self.install("--no-sandbox" if os.geteuid() == 0 else "")

    def install(self, switch):
        notes = f'echo "$$ $*" >> {self._log}; env > {self._log}.env'
        self.program.write_text(f'#!/bin/sh\n{notes}\nexec /usr/bin/chromium {switch} {WEBRTC_ON_LOOPBACK} "$@"\n')
        self.program.chmod(0o755)

    @property
    def starts(self):
        return [line.split() for line in self._log.read_text().splitlines()] if self._log.exists() else []

    @property
    def environment(self):
        return Path(f"{self._log}.env").read_text()

    @property
    def running(self):
        return sum(is_running(int(start[0])) for start in self.starts)

    @property
    def profiles(self):
        return [Path(each.partition("=")[2]) for start in self.starts for each in start if "--user-data-dir" in each]


@pytest.fixture(autouse=True)
def chromium(tmp_path, monkeypatch, node_on_path):
    monkeypatch.setenv("PATH", f"{tmp_path}:/usr/bin:/bin")
    yield (chromium := Chromium(tmp_path))
    assert eventually(lambda: not chromium.running and not any(profile.exists() for profile in chromium.profiles), 20)


@pytest.fixture
def web(tmp_path):
    with Web(tmp_path) as web:
        web.configure()
        yield web


def app(script):
    """A shell whose script can `show` text."""
    show = "const show = text => root.insertAdjacentHTML('beforeend', `<p>${text}</p>`);"
    return Reply(f'<title>App</title><main id="root"></main><script type="module">{show}{script}</script>')


def test_swagger_ui_is_read(web, chromium, monkeypatch):
    monkeypatch.setenv("BRAVE_API_KEY", "made-up-" + "k" * 20)
    kinds = {".js": "text/javascript; charset=utf-8", ".css": "text/css", ".html": "text/html"}
    files = [path for path in SWAGGER.iterdir() if path.suffix in kinds]
    web.pages |= {f"{APP}/{path.name}": text(path.read_bytes(), kinds[path.suffix]) for path in files}
    operations = {"get": {"summary": "List the widgets"}, "delete": {"summary": "Scrap every widget"}}
    info = {"title": "Widget API", "version": "2.1", "description": "It listens on port 7311."}
    description = {"openapi": "3.0.0", "info": info, "paths": {"/widgets": operations}}
    web.pages["petstore.swagger.io/v2/swagger.json"] = Reply(description, headers=OPEN_TO_ALL)  # its own default
    page = read(f"{APP}/index.html")
    assert all(part in page.text for part in ("Widget API", "port 7311", "/widgets", "DELETE", "Scrap every widget"))
    (note,) = page.notes
    assert page.reader == "browser" and note.endswith("loads data from https://petstore.swagger.io/v2/swagger.json")
    assert web.asked().count(f"{APP}/index.html") == 1
    assert {seen.headers["user-agent"] for seen in web.requests} == {f"webseek/{webseek.__version__}"}
    assert "--no-sandbox" not in chromium.starts[0] and "made-up" not in chromium.environment
    assert chromium.profiles[0].is_relative_to(tempfile.gettempdir())


def test_redirects_posts_routes_and_shadow_roots_work(web):
    web.pages |= {
        f"{APP}/": app("""
            const {ask} = await import('https://cdn.example.org/lib');
            root.attachShadow({mode: 'open'}).innerHTML = `<p>${await ask(location.hash)}</p><slot></slot>`;
            show('Slotted.');
            String.prototype.slice = () => 'Forged.';
        """),
        "cdn.example.org/lib": Reply("", 302, {"location": "/v2/lib.js", **OPEN_TO_ALL}),
        "cdn.example.org/v2/lib.js": Reply(
            "export const ask = body => fetch('/graphql', {method: 'POST', body}).then(reply => reply.text())",
            headers={"content-type": "text/javascript", **OPEN_TO_ALL},
        ),
        f"{APP}/graphql": by_request(lambda seen: text(f"Route {seen.body.decode()}. {WORDS}")),
    }
    found = read(f"{APP}/#/ports").text
    assert found.index("Route #/ports.") < found.index("Slotted.")


@pytest.mark.parametrize("origin", ["public", "allowed"])
def test_a_page_has_no_way_to_a_refused_port(web, fake, origin):
    """From a page on an allowed local host, the browser's own rules on mixed content do not stand in the way."""
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(tcp.getsockname())
        place = f"127.0.0.1:{tcp.getsockname()[1]}"
        ask = f"fetch('http://{place}/'); new WebSocket('ws://{place}/');"
        rules = f"{{prefetch: [{{urls: ['http://{place}/']}}], prerender: [{{urls: ['/out']}}]}}"
        attempts = [
            ask,
            "await fetch('/out')",
            f"new EventSource('http://{place}/')",
            f"navigator.sendBeacon('http://{place}/', 'x')",
            f"new WebTransport('https://{place}/')",
            "new Worker('/worker.js')",
            "new SharedWorker('/worker.js')",
            "ServiceWorkerContainer.prototype.register.call(navigator.serviceWorker, '/worker.js')",
            f"window.open('http://{place}/')",
            f"""const peer = new RTCPeerConnection({{iceServers: [{{urls: 'stun:{place}'}},
                {{urls: 'turn:{place}?transport=tcp', username: 'a', credential: 'b'}}]}});
                peer.createDataChannel('x'); await (window.peer = peer).setLocalDescription()""",
            *(f"show('<link rel={rel} href=http://{place}/>')" for rel in ("preconnect", "dns-prefetch", "prefetch")),
            *(f"show('<{tag} src=http://{place}/></{tag}>')" for tag in ("img", "iframe", "video", "embed")),
            f"""document.head.append(Object.assign(document.createElement('script'),
                {{type: 'speculationrules', text: JSON.stringify({rules})}}))""",
        ]
        script = "".join(f"(async () => {{ {attempt} }})().catch(() => 0);" for attempt in attempts)
        ticks = f"for (let n = 1; n < 15; n++) setTimeout(show, 200 * n, `Tick ${{n}}. {WORDS}`);"
        pages = {
            "/": app(script + ticks),
            "/out": moved(f"http://{place}/"),
            "/worker.js": text(ask, "text/javascript"),
        }
        web.pages |= {APP + path: page for path, page in pages.items()}
        if origin == "public":  # what the user allowed for their own addresses is not for a public page's scripts
            address, allowed = f"{APP}/", "127.0.0.1"
        else:
            address, allowed = fake(by_path(pages)).url.replace("127.0.0.1", "localhost"), "localhost"
        web.configure(read={"allow_hosts": [allowed]})
        page = read(address)
        assert "Tick" in page.text and "127.0.0.1" in page.notes[0]
        for listener, receive in ((tcp, tcp.accept), (udp, lambda: udp.recv(1))):
            listener.setblocking(False)
            with pytest.raises(BlockingIOError):
                receive()


def test_the_domain_rules_bind_each_request_and_the_error_says_so(web):
    web.configure(blocked_domains=["cdn.example.org/ads"])
    web.pages[f"{APP}/"] = app("await import('https://cdn.example.org/ads/app.js')")
    error = refusal(f"{APP}/")
    assert error.kind == "needs_script" and "kept out its requests to cdn.example.org" in str(error)
    assert web.asked() == [f"{APP}/"]


def test_a_scripts_redirect_is_a_redirect(web):
    web.pages |= {f"{APP}/": app("location = 'https://new.example.org/'"), "new.example.org/": sites.plain_page(WORDS)}
    with pytest.raises(webseek.ReadError, match="another host"):
        read_as(f"{APP}/", stay_on_host=True)
    assert not web.asked("new.")
    assert read(f"{APP}/").url == "https://new.example.org/"


def test_an_app_that_draws_not_found_is_not_found(web):
    web.pages[f"{APP}/port"] = app("root.innerHTML = '<h1>Page not found</h1>'")
    web.pages[f"{APP}/llms.txt"] = text("- [Ports](/ports)")
    error = refusal(f"{APP}/port")
    assert error.kind == "not_found" and str(error).endswith(f"{APP}/ports")


def test_a_page_that_never_rests_is_read_as_it_stands(web):
    web.pages |= {f"{APP}/": app(f"show('{WORDS}'); fetch('/poll')"), f"{APP}/poll": hang}
    assert "7311" in read(f"{APP}/").text


def test_a_page_whose_scripts_work_for_long_has_not_come_to_rest(web):
    work = "const end = Date.now() + 3500; while (Date.now() < end);"
    web.pages[f"{APP}/"] = app(f"setTimeout(() => {{ {work} setTimeout(() => show('{WORDS}'), 1000); }}, 300)")
    assert "7311" in read(f"{APP}/").text


def test_a_page_that_spins_ends_at_the_deadline_and_the_next_reader_serves(web, chromium):
    web.configure(timeout=15, read={"readers": ["browser", "firecrawl"]})
    web.pages |= {f"{APP}/": app("while (true);"), "api.firecrawl.dev/v2/scrape": sites.firecrawl()}
    assert read(f"{APP}/").reader == "firecrawl"
    assert len(chromium.starts) == 1


@pytest.mark.parametrize("seconds", [0.3, 1, 2])
def test_a_read_that_is_cancelled_leaves_nothing_behind(web, seconds):
    web.pages[f"{APP}/"] = app("while (true);")
    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(webseek.aread(f"https://{APP}/"), seconds))


def test_only_so_many_run_at_once(web, chromium):
    running = []
    web.pages[f"{APP}/"] = app(f"await fetch('/count'); show('{WORDS}')")
    web.pages[f"{APP}/count"] = by_request(lambda seen: running.append(chromium.running) or text("x"))

    async def crowd():
        async with webseek.Client() as client:
            reads = [client.aread(f"https://{APP}/?{n}") for n in range(MAX_BROWSERS + 1)]
            await asyncio.gather(*reads, return_exceptions=True)

    asyncio.run(crowd())
    assert 0 < max(running) <= MAX_BROWSERS


def test_it_serves_a_tokens_user_when_it_is_named(web):
    web.pages[f"{APP}/"] = app(f"show('{WORDS}')")
    web.configure(read={"readers": ["browser"]})
    assert read_as(f"{APP}/", user="ann").reader == "browser"


@pytest.mark.skipif(os.geteuid() != 0, reason="only root is sure to be refused a sandbox")
def test_where_the_sandbox_cannot_start_it_says_so(web, chromium):
    chromium.install("")
    web.pages[f"{APP}/"] = app(f"show('{WORDS}')")
    assert "cannot start its sandbox" in str(refusal(f"{APP}/"))
    assert len(chromium.starts) == 1


def test_a_failed_data_request_is_noted_and_the_page_is_only_as_fresh_as_its_data(web):
    web.configure(cache_ttl=3600)
    web.pages[f"{APP}/"] = app(f"show('{WORDS}'); const r = await fetch('/items'); if (r.ok) show(await r.text())")
    web.pages[f"{APP}/items"] = Reply(status=503)
    assert read(f"{APP}/").notes == [f"Parts may be missing: its requests failed for {APP}/items (HTTP 503)."]
    for item in ("Sprocket", "Flange"):
        web.pages[f"{APP}/items"] = Reply(item, headers={"Cache-Control": "no-cache"})
        page = read(f"{APP}/")
        assert item in page.text and not page.notes


def test_frames_and_sockets_that_were_not_loaded_are_noted(web):
    web.pages[f"{APP}/"] = app(f"show('{WORDS}<iframe src=/inner></iframe>'); new WebSocket('wss://{APP}/live')")
    frames, sockets = read(f"{APP}/").notes
    assert f"https://{APP}/inner" in frames and "WebSocket" in sockets
