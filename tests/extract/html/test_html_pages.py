"""A whole page: what is content, where each term stands, and what is no page at all."""

import time

import pytest

from webseek.core.errors import ReadError
from webseek.core.limits import MAX_PAGE_NESTING
from webseek.extract.formats import extract
from webseek.extract.markdown import split_sections

URL = "https://example.org/guide/page.html"
PROSE = "<p>A kettle heats water with an element in its base, and a thermostat cuts the power once it boils.</p>" * 3
MENU = "<ul>" + "".join(f'<li><a href="/{n}">Other page {n}</a>' for n in range(15)) + "</ul>"


def read(body, title="Kettles", url=URL):
    return extract(f"<!doctype html><title>{title}</title>{body}".encode(), url, "text/html")


def test_each_entry_is_a_heading_over_its_own_text():
    page = read(
        '<section id="requests"><span id="label"></span><h2>Requests<a class="headerlink" href="#requests">¶</a></h2>'
        '<dl><dt id="Request">class <code>Request</code></dt><dd><p>One call.</p>'
        '<dl><dt id="Request.body">body</dt><dd>The bytes.</dd></dl>'
        '<dl><dt><a id="Request.path"></a>path</dt><dd>The path.<h4>Example</h4>/a</dd></dl></dd></dl>'
        '<dl><dt id="GUC-MEM"><span>work_mem (integer)</span></dt><dd>4MB.</dd></dl></section>'
    )
    sections = split_sections(page.text)
    assert [
        (tuple(sections[at].heading for at in it.parents), it.heading, it.anchor, page.text[it.body : it.end].strip())
        for it in sections
    ] == [
        ((), "Requests", "requests", ""),
        (("Requests",), "class Request", "Request", "One call."),
        (("Requests", "class Request"), "body", "Request.body", "The bytes."),
        (("Requests", "class Request"), "path", "Request.path", "The path."),
        (("Requests", "class Request", "path"), "Example", "example", "/a"),
        (("Requests",), "work_mem (integer)", "GUC-MEM", "4MB."),
    ]
    assert page.targets == {"label": 0}


def test_text_after_the_last_entry_is_not_that_entrys():
    entry = "<dl><dt id=a>SIZE<dd>{}</dl><p>All are read once."
    assert read("<h2>Settings</h2>" + entry.format("In bytes.")).text.endswith(
        "In bytes.\n\n### Settings (continued)\n\nAll are read once."
    )
    assert read("<h2>Settings</h2>" + entry.format("")).text.endswith("### SIZE {#a}\n\nAll are read once.")


def test_other_ids_name_the_line_where_their_block_starts():
    page = read(
        "<h1>T</h1><pre>a\rb\x0cc</pre><p>One <b id=word>word</b></p><ul><li>x<li id=item>y</ul>"
        "<table><tr><th>a<th>b<tr><td>1<td>2<tr id=row><td>3<td>4</table><a name=end></a><p>End"
    )
    lines = page.text.split("\n")
    found = {name: lines[at] for name, at in page.targets.items()}
    assert found == {"word": "One word", "item": "- y", "row": "| 3 | 4 |", "end": "End"}


KEPT = {
    "a section whose id holds share": f'<h1>Git</h1>{PROSE}<div id="how-to-share"><h2>How to share</h2>Kept.</div>',
    "a heading that links back": f'<h1>K</h1><h2><a class="toc-backref" href="#id1">Kept.</a></h2>{PROSE}',
    "an introduction before main": f"<div><h1>K</h1><p>Kept.</div><main>{PROSE}</main>",
    "a section after the article": f"<main><article>{PROSE * 3}</article><section>How long is it? Kept. So.</section>",
    "a wiki's warning": f'<main>{PROSE}<div class="noprint">Kept.</div></main>',
    "a schema named Widget": f'{PROSE}<div id="model-Widget"><button aria-expanded="false">Kept.</button></div>',
    "a table of related modules": f"{PROSE}<table class=related><tr><th>a<th>b<tr><td><a href=/k>Kept.</a><td></table>",
    "a section on feedback": f'<main>{PROSE}<div class="feedback"><h2>Feedback loops</h2><p>Kept.</div></main>',
    "a remark that is mostly a link": f'<main>{PROSE}<aside>Note: <a href="/k">Kept.</a></aside></main>',
    "further reading in a nav": f'<main>{PROSE}<nav><h2>See also</h2><a href="/k">Kept.</a></nav></main>',
    "a glossary": f'<div class="book">{PROSE}<div class="glossary"><dl><dt>ref<dd>Kept.</dl></div></div>',
    "a section on cookies": f'<main>{PROSE}<section id="cookie-consent"><h2>Cookie consent</h2>Kept.</section></main>',
    "a sidebar in the text": f'<main>{PROSE}<div class="sidebar">Kept.</div><aside>Also.</aside></main>',
    "a second main": f"<main>{PROSE}</main><main>Kept.</main>",
    "a second article": f"<main><article>{PROSE}</article><article>Kept.</article></main>",
    "an unclosed form": f"<form><input type=text><h1>K</h1>{PROSE}<p>Kept.",
    "an unclosed nav": f"<nav>{MENU}<h1>K</h1>{PROSE * 3}<p>Kept.",
    "the footer of a card": f'<main>{PROSE}<div class="card-footer">Kept.</div></main>',
    "the links of an index": f'<main><div><h1>K</h1>{PROSE}</div><div>{MENU}<a href="/k">Kept.</a></div></main>',
    "an index in a nav": '<main><h1>Guides</h1><nav><a href="/k">Kept.</a></nav></main>',
    "a box that a script reveals": f'<h1>K</h1><div style="display:none">{PROSE}Kept.</div><script></script>',
    "a hidden main beside a long menu": f"<nav>{MENU * 9}</nav><main hidden><h1>K</h1>{PROSE}Kept.</main>",
    "a rule that hides the wrapper": f'<style>.wrap{{display:none}}</style>{MENU}<div class="wrap">{PROSE}Kept.</div>',
    "a rule undone on wide screens": "<style>.w{display:none}@media(min-width:9px){.w{display:block}}</style>"
    f"{PROSE}<p class=w>Kept.",
    "a class undone on wide screens": f'{PROSE}<p class="hidden md:block">Kept.',
    "code in noscript": f"{PROSE}<noscript><pre>Kept.</pre></noscript>",
    "deep nesting": f"{'<div><blockquote><ul><li><a href=/a><sup>' * 80}Kept.",
}


@pytest.mark.parametrize("case", KEPT)
def test_content_stays(case):
    assert "Kept." in read(KEPT[case]).text


GONE = {
    "a manual's menu": f'<div id="column2">{MENU}</div><div><header>{MENU}</header>'
    f'<div id="apicontent">{PROSE}</div></div>',
    "unnamed menus": f"<div>{MENU}</div><div><h1>K</h1>{PROSE}</div><div>{MENU}</div>",
    "DocBook's arrows": f'<div class="navheader"><table><tr><th>Other<tr><td>a<td>b</table></div>{PROSE}',
    "a list of the headings": "<ul>" + "<li><a href=#a>Other</a>" * 3 + f"</ul><h2 id=a>Other!</h2>{PROSE}",
    "Texinfo's arrows": f'<div class="header"><p>Up: <a href="/" accesskey=u rel=up>Other</a></div>{PROSE}',
    "breadcrumbs": f'<main><ol class="SiteBreadcrumb"><li><a href="/">Other</a></ol>{PROSE}</main>',
    "a notice": f'<main>{PROSE}<div class="cookie-banner">Other parties set cookies.</div></main>',
    "a long hidden text beside a short one": f"<p>A thermostat cuts the power.</p>"
    f"<div hidden>{'<p>Other orders.' * 99}</div>",
    "a rule with two names": f"<style>.a > .b{{display:none}}</style>{PROSE}<div class=a><p class=b>Other</div>",
    "a rule for screens": f"<style>@media screen {{.a{{display:none}}}}</style>{PROSE}<p class=a>Other",
    "a second, hidden main": f"<main>{PROSE}</main><main hidden>Other</main>",
    "one pixel": f'{PROSE}<p style="width:1px;overflow:hidden">Other<p style="font-size:0.5px">Other',
    "white on white": f'{PROSE}<p style="color:#fff; background:#fff">Other',
    "a hidden formula": f'{PROSE}<p hidden><math alttext="Other"></math>',
    "a hidden stream": f'{PROSE}<div hidden id="S:9">Other</div>',
}


@pytest.mark.parametrize("case", GONE)
def test_the_site_and_hidden_text_go(case):
    text = read(GONE[case]).text
    assert "thermostat" in text
    assert "Other" not in text.replace("## Other!", "")


def test_a_heading_has_no_permalink_sign():
    assert read('<h2>fs.open<span><a class="mark" href="#open" id="open">#</a></span></h2>Opens.').text == (
        "## fs.open {#open}\n\nOpens."
    )


def test_generated_references_keep_each_fact_with_its_entry():
    rustdoc = (
        '<section id="b"><span class="rightside"><span class="since">1.9</span> · <a class="src">Source</a></span>'
    )
    assert read(f"<h4>fn a</h4>{rustdoc}<h4>fn b</h4></section>").text == "#### fn a\n\n#### fn b {#b}\n\nSince 1.9"
    cells = '<div class="table-header">Type</div><div class="table-header">Name</div><div>int</div><div>size</div>'
    assert read(f'<div class="summary-table">{cells}</div>').text == "| Type | Name |\n| --- | --- |\n| int | size |"
    nginx = '<a name="set"></a><div class="directive"><table><tr><th>Syntax:<td><strong>set</strong> x;</table></div>'
    assert read(nginx).text.startswith("##### set {#set}\n")
    assert read('<p class="ghd-tool mac">Open Terminal.').text == "(For mac:) Open Terminal."
    zone = '<div class="zone" data-pivot="programming-language-go">go run</div>Then deploy.'
    assert read(zone).text == "(For go:)\n\ngo run\n\n---\n\nThen deploy."
    doxygen = '<table class="memname"><tr><td>void f<td>(<td>int<td>a,<tr><td><td><td>int<td>b<td>)</table>'
    assert read(doxygen).text == "```\nvoid f(int a, int b)\n```"


def test_what_is_missing_or_in_doubt_is_said():
    tabs = "<div><b role=tab aria-selected=true>curl</b><b role=tab>Go</b></div><div role=tabpanel>curl it</div>"
    assert read(tabs).notes == ["These tabs are filled by a script, and are missing: Go."]
    assert "hides most" in read(KEPT["a box that a script reveals"]).notes[0]


@pytest.mark.parametrize(
    "box",
    ["aside", "div class=menu", "div id=toc", "div role=button", "span class=whitespace-pre", "pre hidden"],
)
def test_unclosed_boxes_cost_little_more_than_closed_ones(box):
    def cpu_seconds(ending):
        began = time.process_time()
        read(f"<main>{PROSE}" + f"<{box}>{'Tea is <i>brewed</i> in a pot and kept warm there. ' * 10}{ending}" * 480)
        return time.process_time() - began

    closed, unclosed = (min(map(cpu_seconds, [ending] * 3)) for ending in (f"</{box.split()[0]}>", ""))
    assert unclosed < 5 * closed + 0.04  # depth times text is 10 to 25 times


WALLS = [
    ("login", "Sign in", "<form>SECRET <input type=password></form>"),
    ("bot_check", "Just a moment...", "<p>SECRET"),
    ("needs_script", "App", "<div id=root></div><script src=a.js></script><noscript>SECRET</noscript>"),
    ("needs_script", "API", "<h1>SECRET</h1><p>Version 2</p><div id=swagger-ui></div><script src=a.js></script>"),
    ("needs_script", "Forum", '<form id="hidden-login-form"><input type=password></form><script src=a.js></script>'),
    ("needs_script", "Shop", "<h2 id=a>SECRET</h2><noscript>Enable JavaScript</noscript><script src=a.js></script>"),
    ("not_found", "Page not found | Acme", f"<nav>{MENU}</nav><h1>Oops</h1><p>SECRET"),
    ("not_found", "Acme", "<h1>404</h1><p>Sorry, the page you are looking for has gone, or never was. Try the SECRET."),
    ("too_large", "Deep", "<div>" * (MAX_PAGE_NESTING + 1) + "SECRET"),
    ("too_large", "Open", "<p>" + "".join(f"<b id={n}>" for n in range(450)) + "<p>x" * 30_000),
]


@pytest.mark.parametrize(("kind", "title", "body"), WALLS, ids=[f"{kind}-{title}" for kind, title, _ in WALLS])
def test_an_error_has_its_true_kind_and_none_of_the_pages_words(kind, title, body):
    with pytest.raises(ReadError) as refusal:
        read(body, title)
    assert refusal.value.kind == kind
    assert "SECRET" not in str(refusal.value)


@pytest.mark.parametrize(
    ("title", "body"),
    [
        (
            "404 Not Found - HTTP",
            "<h1>404 Not Found</h1><p>This status code says that the requested page is absent; it may return.",
        ),
        ("Page not found", f"<h1>Page not found</h1><p>Sorry is a poor word for this page.</p>{PROSE * 4}"),
        ("Fixing 404 errors", "<h1>Fixing 404 errors</h1><p>Check the route."),
        ("Status", "<h1>All is well</h1><script src=stats.js></script>"),
    ],
)
def test_a_short_page_or_one_about_404s_is_read(title, body):
    assert read(body, title).text.startswith("# ")
