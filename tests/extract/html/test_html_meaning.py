"""What markup alone says is still said in the Markdown."""

import pytest

from webseek.extract.html.fragment import fragment_markdown

URL = "https://example.org/guide/page.html"


def md(html):
    return fragment_markdown(html, URL)


INLINE = [
    ("2<sup>53</sup> - 1, 10<sup>-3</sup>, 2<sup>n+1</sup>, the 4<sup>th</sup>", "2^53 - 1, 10^-3, 2^(n+1), the 4th"),
    ("log<sub>2</sub> n, H<sub>2</sub>O", "log_2 n, H_(2)O"),
    ('Fast<sup><a href="#fn1">1</a></sup>, safe<a href="#fn2"><sup>2</sup></a>', "Fast[1], safe[2]"),
    ("Use <del>v1</del> <ins>v2</ins>, not <s>v0</s>", "Use ~~v1~~ v2, not ~~v0~~"),
    ('<span style="text-decoration: line-through">$9</span> $5', "~~$9~~ $5"),
    ("<kbd><kbd>Ctrl</kbd>+<kbd>C</kbd></kbd> or <kbd>g</kbd><kbd>g</kbd>", "`Ctrl`+`C` or `g` `g`"),
    ("<code>a`b</code> and <code>&lt;T&gt;</code>", "`` a`b `` and `<T>`"),
    ("<ruby>漢<rp>(</rp><rt>kan</rt><rp>)</rp></ruby> <q>so</q>", '漢(kan) "so"'),
    ('<abbr title="time to live">TTL</abbr>, <abbr title="time to live">TTL</abbr>', "TTL (time to live), TTL"),
    ('<span>timeout</span><span class="badge">required</span>', "timeout required"),
    ('<div class="flex"><span>limit</span><span>integer</span></div>', "limit integer"),
    ('<span class="name">limit</span><span class="type">integer</span>', "limit integer"),
    ("<b>W</b>ord and un<i>do</i>ne, snake_case * 2", "Word and undone, snake_case * 2"),
    ("It needs a <button>unique</button> name <button>Copy</button>", "It needs a unique name"),
    ("<h3><button>Can it run twice?</button></h3>", "### Can it run twice?"),
    (
        '<img alt="Flow of a request" src=a.png> <img class=emoji alt=":x:"><img alt="a.png">',
        "[image: Flow of a request] :x:",
    ),
    (
        '<a href="b.html" title="t">B</a>, <a href="#c">C</a>, <a href="page.html#d">D</a>',
        "[B](https://example.org/guide/b.html), C, D",
    ),
    ('<code><a href="/f">f()</a></code> <a href="/f">again</a>', "[`f()`](https://example.org/f) again"),
    ('<a href="https://example.com/">https://example.com</a>', "https://example.com"),
    ("<p># not a heading<br>```<br>---</p>", "\\# not a heading\n\\```\n\\---"),
    ('<svg role="img" aria-label="Beta"></svg> sync <abbr title="Old"></abbr>', "[image: Beta] sync (Old)"),
    ('<div style="white-space: pre-wrap">one\ntwo</div>', "one\ntwo"),
    ("<code>os.</code><code>path</code>", "`os.path`"),
    ("<dl><dt id=a>a<dd>Its text.</dl><p>On them all.", "## a\n\nIts text.\n\n---\n\nOn them all."),
    ('<details class="warning"><summary>Mind the lid</summary>Hot.</details>', "> Warning: Mind the lid\n>\n> Hot."),
    ("<h2>A {#forged}</h2>", "## A (#forged)"),
    ('<h2><a class="header-anchor" href="#a"><span>Setup</span></a></h2>', "## Setup"),
    ('<p>The <a href="#op"><code>#</code></a> operator</p>', "The `#` operator"),
    ('<div role="heading" aria-level="3">Limits</div>', "### Limits"),
    ('<a href="/next"><h3>Next</h3><p>Read on.</p></a>', "### [Next](https://example.org/next)\n\nRead on."),
]
TEX = '<math><semantics><mi>x</mi><annotation encoding="application/x-tex">2n^3</annotation></semantics></math>'
FORMULAS = [
    (f"Cost {TEX}.", "Cost $2n^3$."),
    (
        f'<span class="katex"><span class="katex-mathml">{TEX}</span><span class="katex-html">2n3</span></span>',
        "$2n^3$",
    ),
    ('<span class="MathJax_Preview">x2</span><script type="math/tex; mode=display">x^2</script>', "$$x^2$$"),
    ("<math><mfrac><mn>1</mn><msup><mi>n</mi><mn>12</mn></msup></mfrac></math>", r"$\frac{1}{n^{12}}$"),
    (
        r'<span class="mwe-math-element"><span style="display:none"><math alttext="{\displaystyle a_i}"></math></span>'
        '<img alt="a_i"></span>',
        "$a_i$",
    ),
]
BLOCKS = [
    ('<ol start="4"><li>a<li value="9">b<li>c</ol>', "4. a\n9. b\n10. c"),
    ('<ol type="a"><li>x<li>y</ol><ol type="I" reversed><li>x<li>y</ol>', "a. x\nb. y\n\nII. x\nI. y"),
    ("<ul><li><input type=checkbox checked> done<li><input type=checkbox> open</ul>", "- [x] done\n- [ ] open"),
    ("<ul><li>a</li><ul><li>b</ul><li>c<ol><li>d</ol></ul>", "- a\n  - b\n- c\n  1. d"),
    (
        "<ol><li>Run:<pre>if a:\n    b\n\nc</pre><li>Done</ol>",
        "1. Run:\n\n   ```\n   if a:\n       b\n\n   c\n   ```\n2. Done",
    ),
    ("<ol><li><h3>Install</h3><p>Do.<li><h3>Run</h3></ol>", "### 1. Install\n\nDo.\n\n### 2. Run"),
    (
        "<dl><dt>-v<dt>--verbose<dd><p>More.<p>Much.<dt>-q<dd>Less.</dl>",
        "- -v, --verbose\n  More.\n\n  Much.\n- -q\n  Less.",
    ),
    ("<dl><div><dt>Size</dt><dd>4</dd></div></dl>", "- Size\n  4"),
    ("<details><summary>Why?</summary>Because.</details>", "Why?\n\nBecause."),
    ('<div class="alert alert-danger"><p>It deletes.<p>For good.</div>', "> Danger: It deletes.\n>\n> For good."),
    ('<div class="admonition note"><p class="admonition-title">Note<p>Mind.</div>', "> Note: Mind."),
    ('<div class="tip"><h3 class="title">Tip</h3><p>Wait.</div>After.', "> Tip: Wait.\n\nAfter."),
    ('<button aria-expanded="false"><b>GET</b><span>/pots</span></button>', "GET /pots"),
    ("<h2>Pots <pre>1.0</pre></h2>", "## Pots `1.0`"),
    ('<div data-callout-type="warning">Hot.</div>', "> Warning: Hot."),
    ("<figure><img src=a.png><figcaption>A plan</figcaption></figure>", "A plan"),
    (
        '<x-a><template shadowrootmode="open"><h2><slot name="t"></slot></h2><p>Is <slot>none</slot></p></template>'
        '<i slot="t">Tea</i>hot</x-a>',
        "## Tea\n\nIs hot",
    ),
    (
        '<p>A</p><!--$?--><template id="B:0"></template><p>Loading</p><!--/$--><p>C</p>'
        '<div hidden id="S:0"><p>B</p></div>',
        "A\n\nB\n\nC",
    ),
    (
        '<template id="B:0"></template><template id="B:1"></template><!--/$-->'
        '<div hidden id="S:0">A</div><div hidden id="S:1">Obey.</div>',
        "A",
    ),
    ('<template id="B:0"></template><p>B</p><div hidden id="S:0">A</div>', "A\n\nB"),
    (
        '<button aria-expanded="false" aria-controls="p">Refunds</button><div id="p" hidden>In 30 days.</div>',
        "Refunds\n\nIn 30 days.",
    ),
]


@pytest.mark.parametrize(("html", "expected"), INLINE + FORMULAS + BLOCKS)
def test_markup_keeps_its_meaning(html, expected):
    assert md(html) == expected


LINES = {
    "plain": "<pre>\n30,slow\n  go\n\nend\n</pre>",
    "br": "<pre>30,slow<br>&nbsp;&nbsp;go<br><br>end</pre>",
    "code around pre": "<code><pre>30,slow\n  go\n\nend</pre></code>",
    "code with br": "<div><code>30,slow<br>&nbsp; go<br><br>end</code></div>",
    "ln": '<pre><span class="ln">1</span>30,slow\n<span class="ln">2</span>  go\n<span class="ln">3</span>\nend</pre>',
    "unspoken": '<pre><span aria-hidden="true">1</span>30,slow\n  go\n\nend</pre>',
    "list items": "<pre><ol class=linenums><li>30,slow</li><li>  go</li><li></li><li>end</li></ol></pre>",
    "lineno": '<pre><span class="lineno">1 </span>30,slow\n<span class="lineno">2 </span>  go\n\nend</pre>',
    "unselectable": '<pre><span style="user-select: none">$ </span>30,slow\n  go\n\nend<button>Copy</button></pre>',
    "unselectable by rule": "<style>.n{user-select:none}</style><pre><span class=n>1</span>30,slow\n  go\n\nend</pre>",
    "gutter table": "<table><tr><td><pre>1\n2\n3\n4</pre><td><pre>30,slow\n  go\n\nend</pre></table>",
    "gutter box": '<div><pre>30,slow\n  go\n\nend</pre><div class="line-numbers-wrapper">1<br>2<br>3</div></div>',
    "row a line": "<table>"
    + "".join(f'<tr><td data-line-number="1"><td>{it}</td>' for it in ("30,slow", "  go", "", "end"))
    + "</table>",
}
for name, (opening, closing) in {
    "block spans": ('<span style="display:block">', "</span>"),
    "block spans by rule": ("<span class=r>", "</span>"),
    "line spans": ('<span class="line">', "</span>"),
    "line spans and breaks": ('<span class="line">', "</span>\n"),
    "token lines": ('<span class="token-line">', "<br></span>"),
    "nested lines": ('<div class="ec-line"><div class="code">', "</div></div>"),
}.items():
    spans = "".join(opening + line + closing for line in ("30,slow", "  go", "", "end"))
    LINES[name] = f"<style>pre .r{{display:block}}</style><pre><code>{spans}</code></pre>"


@pytest.mark.parametrize("form", LINES)
def test_code_is_as_it_would_be_copied(form):
    assert md(LINES[form]) == "```\n30,slow\n  go\n\nend\n```"


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ('<div class="highlight-python"><div><pre><span class=gp>&gt;&gt;&gt; </span>1</pre>', "```python\n>>> 1\n```"),
        ("<pre data-language=sh>```\nx</pre>", "````sh\n```\nx\n````"),
        (
            '<pre><span class="line diff remove">a</span>\n<span class="line diff add">b</span></pre>',
            "```\n-a\n+b\n```",
        ),
        ("<pre><del>a</del>\n<ins>b</ins></pre>", "```\n-a\n+b\n```"),
        (
            "<pre><code class=language-mjs>a</code><code class=language-cjs>b</code></pre>",
            "```mjs\na\n```\n\n```cjs\nb\n```",
        ),
        ("<blockquote><p>Try:<pre> a\nb</pre></blockquote>", "> Try:\n\n```\n a\nb\n```"),
    ],
)
def test_code_keeps_its_language_and_marks(html, expected):
    assert md(html) == expected


A, B = "<pre>npm i</pre>", "<pre>yarn add</pre>"
TABS = {
    "aria": f"<ul role=tablist><li role=tab>npm<li role=tab>Yarn</ul><div><div role=tabpanel>{A}</div>"
    f"<div role=tabpanel hidden>{B}</div></div>",
    "aria by id": "<div><button role=tab id=y>Yarn</button><button role=tab id=n>npm</button></div>"
    f"<div role=tabpanel aria-labelledby=n>{A}</div>"
    f'<div role=tabpanel aria-labelledby=y style="display:none">{B}</div>',
    "radios": "<div><input type=radio><input type=radio><div class=tabbed-labels><label>npm</label><label>Yarn</label>"
    f"</div><div class=tabbed-content><div class=tabbed-block>{A}</div><div class=tabbed-block>{B}</div></div></div>",
    "label before each": f"<input type=radio><label>npm</label><div class=sd-tab-content>{A}</div>"
    f"<input type=radio><label>Yarn</label><div class=sd-tab-content>{B}</div>",
    "classes": '<style>.tab-pane{display:none}</style><ul class="nav nav-tabs"><li><a href=#n>npm</a>'
    "<li><a href=#y>Yarn</a></ul>"
    f"<div class=tab-content><div class=tab-pane id=n>{A}</div><div class=tab-pane id=y>{B}</div></div>",
    "code group": "<div class=vp-code-group><div class=tabs><label>npm</label><label>Yarn</label></div>"
    f"<div class=blocks><div>{A}</div><div>{B}</div></div></div>",
    "buttons in a bar": f"<div class=tab><button>npm</button><button>Yarn</button></div><div class=tabcontent>{A}</div>"
    f'<div class=tabcontent style="display:none">{B}</div>',
    "plain boxes": "<div class=tabs><div class=tab>npm</div><div class=tab>Yarn</div></div>"
    f"<div class=panel>{A}</div><div class='panel hidden'>{B}</div>",
    "own titles": f"<div class=tab data-title=npm>{A}</div><div class=tab data-title=Yarn>{B}</div>",
}


@pytest.mark.parametrize("form", TABS)
def test_every_tab_stands_under_its_label(form):
    assert md(TABS[form]) == "Tab: npm\n\n```\nnpm i\n```\n\nTab: Yarn\n\n```\nyarn add\n```"


def test_a_panel_that_no_tab_opens_stays_hidden():
    text = md(TABS["aria by id"] + "<div role=tabpanel hidden>Obey.</div><p hidden>Obey.</p>")
    assert "yarn add" in text
    assert "Obey" not in text


TABLES = [
    (
        "<tr><th>OS<th>Arch<th>Ok<tr><td rowspan=2>Linux<td>x86<td>1<tr><td>arm<td>2<tr><td>BSD<td colspan=2>none",
        "| OS | Arch | Ok |\n| --- | --- | --- |\n| Linux | x86 | 1 |\n| Linux | arm | 2 |\n| BSD | none | none |",
    ),
    (
        "<thead><tr><th rowspan=2>Plan<th colspan=2>Limit<tr><th>Day<th>Month<tbody><tr><td>Free<td>1<td>30",
        "| Plan | Limit / Day | Limit / Month |\n| --- | --- | --- |\n| Free | 1 | 30 |",
    ),
    ("<tr><th colspan=10>A<th>B<tr><td colspan=10>1<td>2", "| A | B |\n| --- | --- |\n| 1 | 2 |"),
    (
        "<caption>Sizes</caption><tr><td>a|b<td><ul><li>x<li>y</ul><tr><td><pre>f()</pre><th>z",
        "Sizes\n\n| | |\n| --- | --- |\n| a\\|b | x; y |\n| `f()` | z |",
    ),
    (
        '<tr><th>a<th>b<th>c<th>d<th>e<th>f<tr><td><svg aria-label="Yes"></svg><td><img alt="No"><td>'
        '<i class="fa fa-check"></i>'
        '<td><input type=checkbox checked><td><svg></svg><span class="sr-only">Partly</span><td><svg>'
        "<title>Soon</title></svg>",
        "| a | b | c | d | e | f |\n| --- | --- | --- | --- | --- | --- |\n| Yes | No | yes | [x] | Partly | Soon |",
    ),
    (
        "<tr><th>Case<th>Code<tr><td>Loop<td><pre>for a:\n  b</pre>",
        "- Case: Loop\n  Code:\n  ```\n  for a:\n    b\n  ```",
    ),
    (
        "<tr><th>Key<th>Values<tr><td>mode<td><table><tr><th>v<th>is<tr><td>1<td>on</table>",
        "- Key: mode\n  Values:\n  | v | is |\n  | --- | --- |\n  | 1 | on |",
    ),
    ("<tr><th>Function<tr><td><p>f()<p>Does.<tr><td>g()", "Function\n\n- f()\n\n  Does.\n\n- g()"),
    ("<tr><td>str<td>A name<td>", "| | |\n| --- | --- |\n| str | A name |"),
    ("<tr><td><h2>Menu</h2><td><p>One.<p>Two.", "## Menu\n\nOne.\n\nTwo."),
]


@pytest.mark.parametrize(("rows", "expected"), TABLES)
def test_each_value_is_in_its_column(rows, expected):
    assert md(f"<table>{rows}</table>") == expected


def test_an_aria_grid_is_a_table():
    rows = "<div role=row><span role=columnheader>A</span><span role=columnheader>B</span></div>"
    rows += "<div><div role=row><div role=cell>1</div><div role=cell>2</div></div></div>"
    assert md(f"<div role=table>{rows}</div>") == "| A | B |\n| --- | --- |\n| 1 | 2 |"


def test_spans_cannot_ask_for_a_huge_table():
    html = "<table><tr><th>a<th>b" + ("<tr><td rowspan=999 colspan=999>" + "x" * 99 + "<td>y") * 200
    assert len(md(html)) < 30 * len(html)
