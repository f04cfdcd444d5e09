"""The markup of frameworks, editors and sites, each in the middle of an ordinary page."""

import pytest

from webseek.extract.formats import extract

SENTENCE = "A kettle heats water with an element in its base, and a thermostat cuts the power once it boils."
PROSE = f"<p>{SENTENCE}</p>" * 3
LINK = '<a href="/a">Alpha</a>'
ALPHA = "[Alpha](https://example.org/a)"
CODE = "```\nif a:\n  b\n```"
TABLE = "| | |\n| --- | --- |\n| a | b |\n| 1 | 2 |"


def read(body):
    """The page's text, without its title and its filler."""
    text = extract(f"<!doctype html><title>K</title>{body}".encode(), "https://example.org/p", "text/html").text
    return "\n\n".join(block for block in text.split("\n\n") if block not in (SENTENCE, "# K"))


def boxes(row, cell):
    return "".join(row.format(cell.format(left) + cell.format(right)) for left, right in ("ab", "12"))


STYLES = [
    ("<style>.c1{vertical-align:super}</style><p>2<span class=c1>53</span>", "2^53"),
    ("<style>.c2{white-space:pre}</style><div class=c2>if a:\n  b</div>", CODE),
    ('<div style="--callout-color:var(--color-fd-warning)">Hot.</div>', "> Warning: Hot."),
    ('<style>.hidden{display:none}</style><p class="md:hidden">Phone<p class="hidden md:block">Desk', "Desk"),
    ('<p class="d-block d-md-none">Phone<p class="d-none d-md-block">Desk', "Desk"),
    ('<style>.d-none{display:none}</style><p class="d-none d-xxl-block">Desk<p class="d-none">Obey', "Desk"),
    (
        r"<style>.u{display:none}@media (width>=48rem){.l\:on{display:block}}</style>"
        '<p class="u l:on">Desk<p class="u">Obey',
        "Desk",
    ),
    ('<p class="hidden print:block">Obey<p class="hidden hover:block">Obey<p class="hidden md:flex-row">Obey', ""),
    ('<p class="sr-only md:not-sr-only">Desk', "Desk"),
    ('<h2>open<span class="sr-only">Deprecated</span><span class="sr-only">Obey</span></h2>', "## open (Deprecated)"),
    ('<style>.r::after{content:" (required)"}</style><p><code class=r>size</code>', "`size` (required)"),
    ('<style>.n:before{content:"Note:"}.n:after{content:"\\f101"}</style><p class=n>Hot', "Note: Hot"),
    ('<style>.n:after{content:"Obey";opacity:0}.n:hover:before{content:"Obey"}</style><p class=n>Hot', "Hot"),
    ('<style>.n:after{content:"Obey"}</style><p class=n hidden>Hot', ""),
    ('<style>.was,.strike{text-decoration:line-through}</style><p><i class="was strike">10</i> 20', "~~10~~ 20"),
]
FOLDED = [
    ('<p>It is<span hidden> hot.</span> <a href="#">Read more</a>', "It is hot."),
    ("<ul><li>a<li hidden>b</ul><button>Show all</button><ul><li hidden>Obey</ul>", "- a\n- b"),
    (
        "<div><button>npm</button><button>Yarn</button></div><pre>a</pre><pre hidden>b</pre>",
        "Tab: npm\n\n```\na\n```\n\nTab: Yarn\n\n```\nb\n```",
    ),
    ("<div><button>Copy</button><button>Run</button></div><pre>a</pre><pre hidden>Obey</pre>", "```\na\n```"),
]
SITE_OR_TEXT = [
    (f'<div class="elementor-widget"><p>See {LINK}.</div>', f"See {ALPHA}."),
    (f'<div class="ad-hoc"><p>Slow: {LINK}</div>', f"Slow: {ALPHA}"),
    (f'<div id="azure-ad"><h2>Entra</h2><p>Use {LINK} here</div>', f"## Entra {{#azure-ad}}\n\nUse {ALPHA} here"),
    ("<form><label>Name <input type=text></label><p>It is unique.</form>", "Name\n\nIt is unique."),
    ("<footer>You can edit the limit later.</footer><footer>Edit this page</footer>", "You can edit the limit later."),
    (f'<div class="related-errors"><h2>Related errors</h2>{LINK}</div>', f"## Related errors\n\n{ALPHA}"),
    (f'<div class="related-posts"><h2>Related posts</h2>{LINK}</div>', ""),
    (f"<h2>Guides</h2><nav>{LINK}</nav>", f"## Guides\n\n{ALPHA}"),
    (f'<div class="subscribe"><p>{LINK} returns <code>id</code>.</div>', f"{ALPHA} returns `id`."),
    (f'<div class="section copyright"><h2>Copyright</h2>{LINK}</div>', f"## Copyright\n\n{ALPHA}"),
    (f'<aside class="key-point">Key: {LINK}</aside>', f"Key: {ALPHA}"),
    ("<div role=dialog><pre>if a:\n  b</pre></div>", CODE),
    ("<p>It is 5<span role=tooltip>in a minute</span>.", "It is 5 (in a minute)."),
    ("<ul><li><button>Run tests</button> starts it<li><button>Run</button> - to start</ul>",
     "- Run tests starts it\n- Run - to start"),
    ("<table><tr><th>a<th>b<tr><td><button>Close</button><td>1</table>", "| a | b |\n| --- | --- |\n| Close | 1 |"),
    ('<figure><div role=button>Zoom<img alt="Load by hour"></div></figure>', "[image: Load by hour]"),
]  # fmt: skip
WORDS = [
    ("<div><code>name</code><span>string</span></div>", "`name` string"),
    (
        "<div><span>size?</span><span>number</span></div><div><b>Type:</b><code>int</code>",
        "size? number\n\nType: `int`",
    ),
    ("<div><span>5</span><span>10</span></div><div><span>name</span><em>optional</em>", "5 10\n\nname optional"),
    ("<p><code>Pot</code><span>s</span> and <b>ket</b><i>tle</i>", "`Pot`s and kettle"),
    ('<p>Fast <span title="Only on Linux">🐧</span>', "Fast 🐧 (Only on Linux)"),
    ('<x-box type="danger" title="Data loss">For good.</x-box>', "> Danger: Data loss\n>\n> For good."),
    ('<x-details summary="Fees">None.</x-details>', "Fees\n\nNone."),
    (
        '<div class="confluence-information-macro-warning">Hot.</div><p class="text-danger">Red',
        "> Warning: Hot.\n\nRed",
    ),
    ('<div class="awsdocs-note"><h6>Note</h6><p>Hot.</div>After.', "> Note: Hot.\n\nAfter."),
    ('<ul class="inline-task-list"><li class="checked">a<li>b</ul>', "- [x] a\n- [ ] b"),
    ('<ul><li><div class="checkbox checkbox-on"></div>a</ul>', "- [x] a"),
    ('<p><span class="menuseq"><b>File</b> <i class="fa caret"></i> <b>Save</b></span>', "File > Save"),
    ('<div data-moniker="v8 v9">New.</div>All.', "(For v8, v9:)\n\nNew.\n\n---\n\nAll."),
    (
        '<dl style="display:none"><dt>Console<dd tab-id=a>Click.<dt>CLI<dd tab-id=b>Type.</dl>',
        "Tab: Console\n\nClick.\n\nTab: CLI\n\nType.",
    ),
    (
        '<p>Hot<span class="ltx_note"><sup class="ltx_note_mark">1</sup><span><span class="ltx_note_content">'
        '<span class="ltx_tag_note">1</span>Or very warm.</span></span></span> tea',
        "Hot (Or very warm.) tea",
    ),
]
NAMES = ("lid", "spout", "base")


def for_each(pattern, between=""):
    return between.join(pattern.replace("NAME", name) for name in NAMES)


ENTRIES = [
    (
        for_each('<div><b><a name="NAME"></a>NAME</b> size</div><p>Set it.'),
        for_each("## NAME size {#NAME}\n\nSet it.", "\n\n"),
    ),
    (
        "<h2>Parts</h2>" + for_each('<p id="NAME"><strong>NAME</strong><p>Set it.'),
        "## Parts\n\n" + for_each("### NAME {#NAME}\n\nSet it.", "\n\n"),
    ),
    (
        for_each("<table><tr><td>NAME<td>Default: 1</table><p>Set it."),
        for_each("## NAME\n\n| | |\n| --- | --- |\n| NAME | Default: 1 |\n\nSet it.", "\n\n"),
    ),
    (for_each('<p id="NAME"><b>NAME</b> by Al'), for_each("NAME by Al", "\n\n")),
    (for_each('<p id="NAME"><b>NAME</b> is a part.<p>Set it.'), for_each("NAME is a part.\n\nSet it.", "\n\n")),
    (for_each('<div><p id="NAME"><b>Figure NAME</b></div><p>So.'), for_each("Figure NAME\n\nSo.", "\n\n")),
    (
        '<article><h4 id="p">pour()</h4><div><h3>Types</h3>None.</div></article>',
        "#### pour() {#p}\n\n##### Types\n\nNone.",
    ),
    (
        "<table>" + for_each("<tr><td colspan=2><h3>NAME</h3><tr><td>a<td>b<tr><td>1<td>2") + "</table>",
        for_each(f"### NAME\n\n{TABLE}", "\n\n"),
    ),
    (
        '<div class="note"><table><tr><td rowspan="2"><img alt="[Note]"><th>Note<tr><td><p>Hot.</table></div>',
        "> Note: Hot.",
    ),
    (
        '<table><tr><td>int<td>size<tr><td><td class="mdescRight">In cups. <a href="#s">More...</a></table>',
        "| | | |\n| --- | --- | --- |\n| int | size | In cups. |",
    ),
    ('<h2>Lid <a href="#toc" aria-hidden="true">TOC</a></h2>On.', "## Lid\n\nOn."),
    ('<p>O(log<span class="t-su"><br>2</span> n<span class="t-su">k<br></span>)', "O(log_2 n^k)"),
    (
        f'<pre>See <a class="dropdown-toggle">lid</a><ul class="dropdown-menu"><li>{LINK}</ul> too</pre>',
        "```\nSee lid too\n```",
    ),
]
GENERATED = [
    ('<h1>Kettle<span class="sep"></span>pour</h1>', "# Kettle ▸ pour"),
    (
        "<div class=toggle-wrapper><h4 id=description>About</h4><div class=docblock><h1>Parts</h1>A lid.</div></div>",
        "#### About {#description}\n\n##### Parts\n\nA lid.",
    ),
    ('<dl><dt><b>size_</b><span class="classifier">int</span><dd>In cups.</dl>', "- size_: int\n  In cups."),
    (
        '<dl><dt>size <span class="classifier-delimiter">:</span> <span class="classifier">int</span><dd>In cups.</dl>',
        "- size : int\n  In cups.",
    ),
    (
        '<div id="K.pour" class="classattr"><div class="attr function"><div class="decorator">@slow</div>\n'
        '<span class="name">pour</span>()<label class="view-source-button">View Source</label></div>'
        '<div class="pdoc-code"><pre>if a:\n  b</pre></div><div class="docstring"><p>Tilts it.</div></div>',
        f"### @slow pour() {{#K.pour}}\n\nTilts it.\n\n{CODE}",
    ),
    (
        f'<div class="entry-detail" id=p><div class=signature>def pour : {LINK} <a href="#p">#</a></div>Tilts.</div>',
        "### def pour : Alpha {#p}\n\nTilts.",
    ),
    (
        '<dl class=item><div id="p,int"><dt><pre>proc <a href="#p,int">pour</a>(\n  n: int)</pre><dd>Tilts.</div></dl>',
        "## pour {#p,int}\n\n```\nproc pour(\n  n: int)\n```\n\nTilts.",
    ),
    ('<p><code class="tsd-tag">Optional</code><span>size</span>: int', "`Optional` size: int"),
    ('<section class="tsd-index-group"><h3>Methods</h3><a href="#p">pour</a></section>', ""),
    ('<div class="tsd-navigation settings"><h3>Settings</h3>Theme</div>', ""),
    (
        '<p>At most 4<sup class="fn">1<span class="fn-text">Older ones hold 2.</span></sup>',
        "At most 4 (Older ones hold 2.)",
    ),
]
LISTINGS = [
    ('<pre><code style="display:grid"><span>if a:</span><span>  b</span></code></pre>', CODE),
    ('<div style="white-space:pre"><div>a</div><br><div>b</div></div>', "```\na\n\nb\n```"),
    (
        '<div class="monaco-editor"><div class="line-numbers">1</div><div class="view-line" style="top:19px">'
        '&nbsp;&nbsp;b</div><div class="view-line" style="top:0px">if a:</div></div>',
        CODE,
    ),
    ('<div class="cm-editor"><div>1</div><div class="cm-line">if a:</div><div class="cm-line">  b</div></div>', CODE),
    (
        '<div class="CodeMirror"><pre>xxxx</pre><pre class="CodeMirror-line">if a:</pre>'
        '<div>2</div><pre class="CodeMirror-line">  b</pre></div>',
        CODE,
    ),
    ('<div class="ace_editor">1<div class="ace_line">if a:</div><div class="ace_line">  b</div></div>', CODE),
    ("<pre><span data-selectable-paragraph>if a:</span><span data-selectable-paragraph>  b</span></pre>", CODE),
    ('<table><tr class="t-dcl"><td><span class="mw-geshi">if a:<br>  b</span><td>(1)</table>', f"{CODE}\n\n(1)"),
    ('<pre><i class="unselectable">iex> </i>a\n<i class="go unselectable">1</i></pre>', "```\niex> a\n1\n```"),
    (
        '<pre>a\n<span class="h2"><a class="selflink" id="s-1" href="#s-1">1</a>.  Terms</span>\n\n  b</pre>',
        "```\na\n```\n\n## 1. Terms {#s-1}\n\n```\n  b\n```",
    ),
]
TABLES = [
    (
        "<table><thead><tr><th>x<th>y</table><div><table><tr><td>1<td>2</table></div>",
        "| x | y |\n| --- | --- |\n| 1 | 2 |",
    ),
    (boxes('<div style="display:table-row">{}</div>', '<div style="display:table-cell">{}</div>'), TABLE),
    (boxes('<div class="table-row">{}</div>', '<div class="table-cell">{}</div>'), TABLE),
    (boxes('<span class="ltx_tr">{}</span>', '<span class="ltx_td">{}</span>'), TABLE),
]
ARIA_TABLES = [
    (boxes("<div role=row><div>{}</div></div>", "<div role=cell>{}</div>"), TABLE),
    (boxes("<div role=row>{}</div>", "<div>{}</div>"), TABLE),
    (boxes("<div role=row>{}</div>", "<div role=cell>{}</div>") + "<p>In euros", f"{TABLE}\n| In euros | |"),
]


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        *STYLES,
        *FOLDED,
        *SITE_OR_TEXT,
        *WORDS,
        *ENTRIES,
        *GENERATED,
        *LISTINGS,
        *((f"<div>{rows}</div>", table) for rows, table in TABLES),
        *((f"<div role=table>{rows}</div>", table) for rows, table in ARIA_TABLES),
    ],
)
def test_in_the_content(html, expected):
    assert read(f"<main><h1>K</h1>{PROSE}{html}</main>") == expected


ARTICLE = f"<article><h1>K</h1>{PROSE * 2}</article>"
OLD = "Version 1 is no longer maintained."
AROUND = [
    (f'<div><h2>Calls<a href="#c"><i></i></a></h2></div><div>{PROSE}</div>', "## Calls"),
    (f"<main>{ARTICLE}</main><aside><pre>if a:\n  b</pre></aside>", CODE),
    (f'<main>{ARTICLE}</main><section class="footnotes">Only on Linux.</section>', "Only on Linux."),
    (f"<div><h1>K</h1>{PROSE}<footer>It needs a key.</footer></div><footer>Acme Ltd</footer>", "It needs a key."),
    (f'<div class="version-banner">{OLD}</div><main>{ARTICLE}</main>', OLD),
    (f'<div class="version-banner" hidden>{OLD}</div><main>{ARTICLE}</main>', ""),
    (f"<div role=alert>Your browser is no longer supported.</div><main>{ARTICLE}</main>", ""),
    (f'<main>{ARTICLE}<div class="footnotes">Only on Linux, since 5.4.</div></main>', "Only on Linux, since 5.4."),
    (f"<main>{ARTICLE}<div><h2>Limits</h2><p>Five calls a second.</div></main>", "## Limits\n\nFive calls a second."),
    (f"<div><h1>K</h1>{PROSE}</div><aside><dl><dt>Version<dd>1.2</dl></aside>", "- Version\n  1.2"),
    (
        "<noscript><h1>K</h1><article>It stops.</article></noscript><script src=a.js></script>",
        "It stops.",
    ),
]


@pytest.mark.parametrize(("html", "expected"), AROUND)
def test_around_the_content(html, expected):
    assert read(html) == expected


@pytest.mark.parametrize(
    ("html", "notes"),
    [
        (
            "<pre>a</pre><pre hidden>b</pre>",
            ["Blocks of code that the page hides, with no tab or label to open them, are left out: 1."],
        ),
        ('<pre>a</pre><pre class="hidden dark:block">a</pre>', []),
        (
            "<button aria-expanded=false aria-controls=r>Fees</button><div id=r role=region hidden></div>",
            ["These tabs are filled by a script, and are missing: Fees."],
        ),
    ],
)
def test_what_is_left_out_is_said(html, notes):
    assert extract(f"<h1>K</h1>{PROSE}{html}".encode(), "https://example.org/p", "text/html").notes == notes


def two(post):
    return post.format("al", 1) + post.format("bo", 2)


BYLINE = '<b class="fn">{0}</b><time>2026-01-0{1}</time>'
THREAD = "Posted by al · 2026-01-01\n\n{}\n\n## Reply by bo · 2026-01-02\n\n{}"
POSTS = {
    "mail": (two(f'<div>{BYLINE}<div class="email-body">Hi.</div></div>'), THREAD.format("Hi.", "Hi.")),
    "Flarum": (
        two('<div><h3 class="PostUser-name">{0}</h3><time>2026-01-0{1}</time><div class="Post-body">Hi.</div></div>'),
        THREAD.format("Hi.", "Hi."),
    ),
    "Jira": (
        two(f'<div>{BYLINE}<div class="action-body">Hi.</div></div>') + '<div class="twixi-wrap concise"><pre>Hi.',
        THREAD.format("Hi.", "Hi."),
    ),
    "titles of their own": (
        two(f'<div><h2>v{{1}}</h2>{BYLINE}<div class="post-content">New.</div></div>'),
        THREAD.format("#### v1\n\nNew.", "#### v2\n\nNew."),
    ),
    "code beside the text": (
        two(f'<div>{BYLINE}<div class="comment-text">See:</div><pre>if a:\n  b</pre></div>'),
        THREAD.format(f"See:\n\n{CODE}", f"See:\n\n{CODE}"),
    ),
    "a short report": (
        '<div class="description"><p>Exit 139.</div>' + two(f'<div>{BYLINE}<div class="note-body">Hi.</div></div>'),
        "Exit 139.\n\n## Comment by al · 2026-01-01\n\nHi.\n\n## Comment by bo · 2026-01-02\n\nHi.",
    ),
    "a single comment": (
        f'{ARTICLE}<ol><li class="comment">{BYLINE.format("al", 1)}<div class="comment-content">Hi.</div></ol>',
        "## Comment by al · 2026-01-01\n\nHi.",
    ),
    "an API's messages are no posts": (
        two('<div><h3>Event {1}</h3><p class="name">{0}</p><div class="message-body">Sent.</div></div>'),
        "### Event 1\n\nal\n\nSent.\n\n### Event 2\n\nbo\n\nSent.",
    ),
}


@pytest.mark.parametrize("case", POSTS)
def test_posts_lose_nothing(case):
    html, expected = POSTS[case]
    assert read(html) == expected


def test_a_plain_link_to_the_next_page_is_noted():
    html = POSTS["Flarum"][0] + '<a href="?page=2">Next Page</a>'
    assert extract(html.encode(), "https://example.org/p", "text/html").notes == [
        "The thread goes on, on further pages."
    ]


def test_a_bug_keeps_its_fields_and_its_attachments():
    post = '<div class="c"><b class="fn">{}</b><div class="comment-text">It stops.</div>{}</div>'
    posts = post.format("al", "") + post.format("bo", f'<div class="attachments">{LINK}</div>')
    text = read(f"<h1>K</h1><table><tr><th>Status:<td>Fixed</table>{posts}")
    assert text == f"Status: Fixed\n\nPosted by al\n\nIt stops.\n\n## Reply by bo\n\nIt stops.\n\n{ALPHA}"


@pytest.mark.parametrize("element", ['<script src="a.js"/>', '<iframe title="a" />', "<title/>", '<span hidden="" />'])
def test_an_empty_element_of_xhtml_holds_nothing(element):
    page = f'<html xmlns="http://www.w3.org/1999/xhtml"><body>{element}<p>It boils.</p>{PROSE}</body></html>'
    assert extract(page.encode(), "https://example.org/p", "application/xhtml+xml").text.startswith("It boils.")


def test_text_in_footers_that_are_never_closed_stays():
    assert read(f"<h1>K</h1>{'<footer>' * 400}{PROSE * 3}<p>It stops.") == "It stops."


def test_an_entry_with_only_a_signature_is_no_shell_for_scripts():
    page = '<main><h1>K</h1><dl><dt id="K.lid">K.lid<dd></dl></main><div id="banner"></div><script src=a.js></script>'
    assert read(page) == "## K.lid {#K.lid}"
