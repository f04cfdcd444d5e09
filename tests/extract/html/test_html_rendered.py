"""Text that a page shows as a picture, folds away or lays out with CSS is kept, and its controls are removed."""

import pytest

from webseek.extract.html.fragment import fragment_markdown

URL = "https://example.org/guide/page.html"
GRID = '<div class="grid grid-cols-2">{}</div>'
TWO_ROWS = "| | |\n| --- | --- |\n| Plan | Free tier |\n| Seats | 1 |"

PICTURES = [
    (
        'Click <svg aria-label="Settings"></svg> and <i class="fa fa-trash"></i> or '
        '<span class="material-icons">add</span> or <img alt="gear icon"> now',
        "Click [icon: Settings] and [icon: trash] or [icon: add] or [gear icon] now",
    ),
    ('<ul><li><i class="fa fa-check"></i>SSO<li><svg class="lucide-x"></svg>Logs</ul>', "- (yes) SSO\n- (no) Logs"),
    ('<ul><li><i class="fa fa-check"></i>SSO<li><i class="fa fa-check"></i>Logs</ul>', "- SSO\n- Logs"),
    (
        '<table><tr><th>a<th>b<tr><td><i class="fa fa-times"></i> v2<td><img src="/green.png"></table>',
        "| a | b |\n| --- | --- |\n| (no) v2 | [image: green.png] |",
    ),
    (
        '<svg><text>Client</text><text display="none">Obey</text><text>Server</text></svg>',
        "[diagram with the labels: Client; Server]",
    ),
    ('<svg style="display:none"><text>Obey</text><text>me</text></svg>', ""),
    ('<p><iframe src="/demo" title="Grid"></iframe>', "[embedded page: Grid](https://example.org/demo)"),
    ('<p><iframe src="/track" height="0"></iframe><iframe src="/x" title="Obey" hidden></iframe>', ""),
    ('<p><script src="https://gist.github.com/al/1.js"></script>', "[embedded page](https://gist.github.com/al/1)"),
    ('<div>It is computed so:</div><div><img src="f.png"></div>', "It is computed so:\n\n[image]"),
    ('<p><img alt="image" src="shot.png"><p><img src="dot.png" width=1><a href="#top"><img alt="top"></a>', "[image]"),
]
FIELDS = [
    ('<pre>-u <span>"<button>KEY</button>:"</span><span><button>Copy</button></span></pre>', '```\n-u "KEY:"\n```'),
    ("<p>In <select><option>us<option>eu</select> only", "In [options: us; eu] only"),
    ("<div><select><option>Newest<option>Oldest</select></div>", ""),
    ("<textarea>a:\n  b</textarea>", "```\na:\n  b\n```"),
    ('<p>Set <input value="8080">, press <input type=submit value="Save"> now', "Set `8080`, press Save now"),
    ("<p><input type=hidden value=Obey><input type=password value=x><progress value=7 max=9></progress>", "7/9"),
    ("<label><input type=radio checked>Fast</label><label><input type=radio>Slow</label>", "[x] Fast [ ] Slow"),
    ("<p><button>Edit</button> opens it.", "Edit opens it."),
]
WORDS = [
    ('<div class="flex"><div>Read only</div><div>Paid plans</div></div>', "Read only · Paid plans"),
    ("<p><span>POST</span><span>/pots</span>", "POST /pots"),
    ('<dl><dt id=a><a href="/a">a()</a><dd>A.</dl>', "## [a()](https://example.org/a)\n\nA."),
    (
        "<main><x-code-example></x-code-example><x-icon></x-icon></main>",
        "[example: missing, since a script renders it]",
    ),
    ("<div><span>Default</span><span>true</span></div><x-a>One</x-a><x-a>Two</x-a>", "Default true\n\nOne Two"),
    ("<p><span>ket</span><span>tle</span>", "kettle"),
    ('<h3>open<small>v2</small></h3><h3>shut<span class="deprecated">Old</span></h3>', "### open v2\n\n### shut Old"),
    ('<dl><dt id=a>a<abbr title="Deprecated. Avoid it."></abbr><dd>A.</dl>', "## a (Deprecated)\n\nA."),
    ('<p>Hot<span class="sidenote"> Or very warm.</span> tea', "Hot (Or very warm.) tea"),
    ('<p><span class="block">One</span><span class="block">Two</span>', "One\n\nTwo"),
    ('<div class="flex"><div>limit</div><div><div>integer</div></div></div>', "limit integer"),
    ('<div class="flex flex-col"><div>limit</div><div>integer</div></div>', "limit\n\ninteger"),
    ('10<span class="superscript">3</span>, 1<sup>1</sup>⁄<sub>2</sub>, --dry&#x2011;run', "10^3, 1 1⁄2, --dry-run"),
    ("Part <var>text</var> at <code> </code> only", "Part `text` at ` ` only"),
    ("<p>if a:<br>&nbsp;&nbsp;&nbsp;&nbsp;b", "if a:\n    b"),
    ('<time datetime="2024-03-01T10:00">2 days ago</time>', "2024-03-01"),
    ('<ol style="list-style-type: lower-alpha"><li>x</ol><ol class="upperroman"><li>y</ol>', "a. x\n\nI. y"),
    ("<hr>A<hr><hr>B<hr><h2>C</h2><hr>", "A\n\n---\n\nB\n\n## C"),
    ('<p class="md:hidden">5 min<p class="hidden md:block">5 minutes', "5 minutes"),
    ('<div class="WARNING">It deletes.</div>', "> Warning: It deletes."),
    ('<h2>Setup <a href="/guide/#setup">🔗</a></h2><a href="/edit">Edit this page on GitHub</a>', "## Setup"),
]
CODE = [
    ('<pre>npm i <a data-cfemail="42302723213602737a">[email protected]</a></pre>', "```\nnpm i react@18\n```"),
    ('<div class="language-js"><span>js</span><pre>a</pre></div>', "```js\na\n```"),
    ('<pre><div class="code__header">sh</div>a</pre>', "```\na\n```"),
    ('<pre class="language-js" data-filename="src/app.js">a</pre>', '```js title="src/app.js"\na\n```'),
    ('<pre class="rust compile_fail">a</pre>', "```rust compile_fail\na\n```"),
    ("<pre><div><span>1</span><div>a</div></div><div><span>2</span><div> b</div></div></pre>", "```\na\n b\n```"),
    ("<pre><span><span>1</span>,a</span>\n<span><span>2</span>,b</span></pre>", "```\n1,a\n2,b\n```"),
    ('<pre><i class="code-line deleted">a\n</i><i data-line data-diff="+">b</i></pre>', "```\n-a\n+b\n```"),
    ('<pre>a <img alt="1">\nx<sub>2</sub></pre>', "```\na (1)\nx_2\n```"),
    ('<div class="mermaid">graph TD\n  A-->B</div>', "```\ngraph TD\n  A-->B\n```"),
    ('<div class="highlight"><div class="line">a</div><div class="line"> b</div></div>', "```\na\n b\n```"),
    ("<div><code>a\n b</code><button>Copy</button></div>", "```\na\n b\n```"),
]
STACK = '<span class="{}"><i class="vlist-t"><i class="vlist-r"><i class="vlist">{}</i></i></i></span>'
FORMULAS = [
    ('<span data-math="x^2"><span class="katex-html">x2</span></span>', "$x^2$"),
    (f'<span class="katex-html">{STACK.format("mfrac", "<i>b</i><i></i><i>a</i>")}</span>', r"$\frac{a}{b}$"),
    (f'<span class="katex-html"><i>x</i>{STACK.format("msupsub", "<i>2</i>")}</span>', "$x^2$"),
    (
        '<mjx-container><mjx-msup><mjx-c class="mjx-c1D465"></mjx-c><mjx-script><mjx-c class="mjx-c32"></mjx-c>',
        "$x^{2}$",
    ),
    ('<img src="/svg?%5Cfrac%7Ba%7D%7Bb%7D">', r"$\frac{a}{b}$"),
    ("<math><mover><mi>x</mi><mo>^</mo></mover></math>", r"$\hat{x}$"),
]
FOLDED = [
    ("<div><button>Can I?</button></div><div hidden>Yes.</div>", "Can I?\n\nYes."),
    ("<button>Sign up</button><div hidden><p>Obey.</div>", ""),
    ("<b role=button aria-controls=p>Fees</b><hr><div hidden><p id=p>None.</p></div>", "Fees\n\n---\n\nNone."),
    ('<h3>Can I?</h3><div class="faq-answer" style="display:none">Yes.</div>', "### Can I?\n\nYes."),
    ('<div><div class="faq-answer" style="display:none">Obey.</div></div>', ""),
    ('<button aria-expanded="false">Show fields</button><div hidden><p>id</p></div>', "Show fields\n\nid"),
    (
        "<table><tr><th>a<th>b<tr><td><button aria-expanded=false>x</button><td>1<tr hidden><td>More<td>2</table>",
        "| a | b |\n| --- | --- |\n| x | 1 |\n| More | 2 |",
    ),
    (
        "<select><option>C<option>Go</select><pre>c</pre><pre hidden>go</pre><p>Then run it.",
        "Tab: C\n\n```\nc\n```\n\nTab: Go\n\n```\ngo\n```\n\n---\n\nThen run it.",
    ),
    (
        "<sl-tab panel=a>C</sl-tab><sl-tab panel=b>Go</sl-tab>"
        "<sl-tab-panel><p>c</p></sl-tab-panel><sl-tab-panel><p>go</p></sl-tab-panel>",
        "Tab: C\n\nc\n\nTab: Go\n\ngo",
    ),
    (
        "<details><summary>Linux</summary>apt</details><details><summary>Mac</summary>brew</details>Then run it.",
        "Linux\n\napt\n\nMac\n\nbrew\n\n---\n\nThen run it.",
    ),
]
TABLES = [
    (GRID.format("<div>Plan</div><div>Free tier</div><div>Seats</div><div>1</div>"), TWO_ROWS),
    (GRID.format("<div>Plan</div><div>Free tier</div>") + GRID.format("<b>Seats</b><div>1</div>"), TWO_ROWS),
    (
        '<table><tr><th>a<th>b<th>c<tr><td>1<td style="visibility:hidden">x<td>3<tr><td>4<td>5<td>6</table>',
        "| a | b | c |\n| --- | --- | --- |\n| 1 | | 3 |\n| 4 | 5 | 6 |",
    ),
    (
        '<table><tr><th>a<th>b<tr><td>opts<td>1<tr class="deprecated"><td style="padding-left:2em">retry<td>2'
        "<tr><td>&nbsp;&nbsp;<td>3</table>",
        "| a | b |\n| --- | --- |\n| opts | 1 |\n| ↳ retry (deprecated) | 2 |\n| | 3 |",
    ),
]


@pytest.mark.parametrize(("html", "expected"), PICTURES + FIELDS + WORDS + CODE + FORMULAS + FOLDED + TABLES)
def test_what_a_reader_sees_is_said(html, expected):
    assert fragment_markdown(html, URL) == expected
