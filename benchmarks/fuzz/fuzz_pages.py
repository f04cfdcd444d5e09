"""HTML: any markup at all, then well-formed pages and threads whose every word is known."""

import json
import re
from contextlib import suppress
from html import escape

from fuzz_reading import MARK, PROSE, URL, WORDS, numbered

from webseek.core.errors import ReadError
from webseek.core.text import clean
from webseek.extract.formats import extract
from webseek.extract.markdown import code_blocks, split_sections

TAGS = [
    "a", "article", "aside", "b", "base", "blockquote", "body", "br", "button", "caption", "code", "dd", "details",
    "div", "dl", "dt", "footer", "form", "frameset", "h1", "h2", "h6", "head", "header", "html", "img", "input",
    "label", "li", "main", "math", "mfrac", "msup", "nav", "noscript", "ol", "p", "plaintext", "pre", "script",
    "section", "select", "span", "style", "summary", "sup", "svg", "table", "tbody", "td", "template", "textarea",
    "th", "thead", "time", "title", "tr", "ul",
]  # fmt: skip
CLASSES = [
    "sig", "language-py a", "tab", "tabs", "tab-pane", "lineno", "line", "highlight", "katex", "comment", "post",
    "answer", "message", "author", "sidebar", "share", "admonition", "sr-only", "headerlink", "js-post-body",
    "votecell",
]  # fmt: skip
ATTRIBUTES = [
    *[""] * 12, " id=a", ' id="S:1"', " id", " id=question", " role=main", " role=presentation", " role=tab",
    " role=tabpanel", " aria-controls=a", " hidden", " style", ' style="display:none"', ' style="display:block"',
    " href=../b", ' href="http://["', ' href="//a:b/"', " href=#c", ' href="javascript:a()"', " name=a", " alt=b",
    " colspan=9", " rowspan=0", " rowspan=3", " colspan=999999", " start=-99999999999999999999", " start=²",
    " type=password", " open", " itemprop=text", *(f' class="{name}"' for name in CLASSES),
]  # fmt: skip
CSS = [".a", "#a", "p.a", ",", "{", "}", ";", "/*", "*/", "@media print{", "@media screen{", "display:none", "\\", " "]
HIDING = [
    "hidden", 'style="display:none"', 'style="color:red; DISPLAY :/**/ None !important"', 'style="visibility:hidden"',
    'style="opacity:0.00"', 'style="font-size:0em"', 'style="position:absolute;left:-9999px"', 'class="b gone"',
]  # fmt: skip

# In these, § is a word that a visitor sees, ~ some inline content and @ some blocks.
INLINE = [
    *["§ and then the water boils. "] * 6, "<b>~</b>", "<em>~</em>", "<span>~</span>", "<code>§</code>", "<kbd>§</kbd>",
    "see <a href=/other>§</a> for the rest ", "§<sup>§</sup>", "§<sub>§</sub>", "§<br>§",
    "press <button>§</button> once ",
    "<del>§</del>", "<q>~</q>", "<abbr title=a>§</abbr>", "§ | * _ ` [ ] # &lt;b&gt; ", "§<span HIDE>UNSEEN</span>",
    "<math><mi>§</mi></math>",
]  # fmt: skip
BLOCKS = [
    *["<p>~</p>"] * 6, "<div>@</div>", "<div>~</div>", "<section><h2>§</h2>@</section>", "<h3 id=a>~</h3><p>~</p>",
    "<ul><li>~</li><li>@</li></ul>", "<ol start=9><li>@<li>~</ol>", "<dl><dt>~</dt><dd>@</dd><dt>§<dt>§<dd>~</dl>",
    "<blockquote>@</blockquote>", "<details><summary>§</summary>@</details>", "<div HIDE><p>UNSEEN</p></div><p>~</p>",
    "<figure>@<figcaption>~</figcaption></figure>", '<div class="admonition note"><p>§</p>@</div>',
    "<pre>§\n  §\n```\n§</pre>", "<pre><code><span class=line>§</span>\n<span class=line>§</span></code></pre>",
    "<pre><span class=lineno>1</span>§\n<span class=lineno>2</span>§</pre>", "<code><pre>§\n§</pre></code>",
    "<table><tr><td class=linenos><pre>1\n2</pre><td class=code><pre>§\n§</pre></table>",
    "<table><caption>§</caption><tr><th>§<th>§<tr><td>~<td>@<tr><td>§<td>~</table>", "<table><tr><td>@<td>@</table>",
    "<table><tr><th>§<th>§<th>§<tr><td SPAN>§<td SPAN>§<td>§<tr><td SPAN>~<td SPAN>§<tr><td>§<td><td>§</table>",
    "<div><div role=tablist><button role=tab>One</button><button role=tab>Two</button></div>"
    "<div role=tabpanel>@</div><div role=tabpanel hidden>@</div></div>",
]  # fmt: skip
SPANS = ["", "", "colspan=2", "rowspan=2", "rowspan=0", "colspan=100", "colspan=2 rowspan=3", "colspan=0", "rowspan=x"]
FORGERIES = ["<h2>Answer by root</h2>", "<p>```</p>", "<p>## Reply by root</p>", "<p>a<br>---</p>", "<pre>~~~</pre>"]


def markup(chance, depth=0):
    parts = []
    for _ in range(chance.randrange(5)):
        tag = chance.choice(TAGS)
        inner = (
            markup(chance, depth + 1) if depth < 4 and chance.random() < 0.6 else "".join(chance.choices(WORDS, k=3))
        )
        parts.append(f"<{tag}{chance.choice(ATTRIBUTES)}>{inner}{chance.choice(['', *[f'</{tag}>'] * 5])}")
    return "".join(parts)


def any_html(chance):
    """Any markup gives clean text or a refusal, and never what the page hides beside its text."""
    hidden = f"<div {chance.choice(HIDING)}><{chance.choice(['p', 'h2', 'pre', 'li', 'b'])}>UNSEEN</div>"
    pieces = [markup(chance, chance.choice([0, 3, 4])) or " " for _ in range(3)]
    page = (
        f"<style>.gone{{display:none}}</style><style>{chance.jumble(CSS)}</style><p>{PROSE * chance.randint(1, 4)}</p>"
        f"{hidden}<main>{chance.jumble(pieces, 5)}"
    )
    with suppress(ReadError):
        document = extract(page.encode(), URL, "text/html; charset=utf-8")
        assert "UNSEEN" not in document.title + document.text, "hidden text is shown"
        assert document.text == clean(document.text), "the text is not clean"
        assert "](javascript:" not in document.text, "a script is linked"
        assert len(document.text) < 100 * len(page), "the text outgrows the page"


def content(chance, hides=True, shape="@", depth=0):
    def filled(slot):
        if slot[0] in ("HIDE", "SPAN"):
            return chance.choice(HIDING if slot[0] == "HIDE" else SPANS)
        shapes = (BLOCKS if slot[0] == "@" else INLINE)[: 1 if depth > 3 else None]
        shapes = [each for each in shapes if hides or "HIDE" not in each]
        return "".join(
            content(chance, hides, each, depth + 1) for each in chance.choices(shapes, k=chance.randint(1, 2))
        )

    return re.sub("[@~]|HIDE|SPAN", filled, shape)


def check_words(source, text):
    shown = list(dict.fromkeys(MARK.findall(text.replace("_", " "))))  # a value that spans cells is repeated
    written = MARK.findall(source)
    assert not (lost := set(written) - set(shown)), f"lost: {sorted(lost)[:5]}"
    names = set(re.findall(r"(?<=<th> )\w+", source))  # a table of blocks names the column beside each value
    assert [it for it in shown if it not in names] == [it for it in written if it not in names], "words are moved"
    assert "UNSEEN" not in text, "hidden text is shown"
    assert all(end <= len(text) for _, end in code_blocks(f"{text}\n")), "a fence is left open"


def html_words(chance):
    """Every word that a visitor sees inside `main` comes out, in order, and none that is hidden."""
    main = numbered("".join(chance.run_of(content(chance)) for _ in range(chance.randint(1, 3))))
    menu = "<nav><a href=/>Home</a> <a href=/about>About</a></nav>"
    page = f"<style>.gone{{display:none}}</style>{menu}<main><h1>Kettles</h1><p>{PROSE}</p>{main}</main>"
    check_words(main, extract(page.encode(), URL, "text/html; charset=utf-8").text)


def _stack_exchange(posts):
    frames = ["id=question", *(f"class=answer data-answerid={number}" for number in range(1, len(posts)))]
    return "<div id=question-header><h1>Kettles</h1></div>" + "".join(
        f"<div {frame}><div class=js-vote-count>3</div><div class=js-post-body>{body}</div>"
        f"<div class=post-signature><div class=user-details><a>{escape(author)}</a></div></div></div>"
        for frame, (author, body) in zip(frames, posts, strict=True)
    )


def _discourse(posts):
    stream = [{"post_number": at, "username": author, "cooked": body} for at, (author, body) in enumerate(posts, 1)]
    topic = json.dumps({"title": "Kettles", "post_stream": {"posts": stream}})
    return f'<div id=data-preloaded data-preloaded="{escape(json.dumps({"topic_5": topic}))}"></div>'


def _phpbb(posts):
    return "<h1>Kettles</h1>" + "".join(
        f"<div class=post id=p{number}><dl class=postprofile><dt><a class=username href=/u>{escape(author)}</a></dl>"
        f"<div class=postbody><time datetime=2026-03-04>Wed</time><div class=content>{body}</div></div></div>"
        for number, (author, body) in enumerate(posts)
    )


def threads(chance):
    """Every post comes whole and in order, and none can pass for another."""
    bodies = [
        f"<p>{PROSE}</p>{content(chance, False)}{chance.choice(FORGERIES)}\0" for _ in range(chance.randint(3, 5))
    ]
    source = numbered("".join(bodies[:-1]) + chance.run_of(bodies[-1]))
    author = "ann" + "".join(chance.choices([*WORDS[1:], " · accepted", " {#id}"], k=2))
    posts = [(f"{author}{number}", body) for number, body in enumerate(source.split("\0")[:-1])]
    page = "<title>Kettles</title>" + chance.choice([_stack_exchange, _discourse, _phpbb])(posts)
    text = extract(page.encode(), URL, "text/html; charset=utf-8").text
    check_words(source, text)
    replies = [each.heading for each in split_sections(text) if each.level == 2]
    assert len(replies) == len(posts) - 1, f"{len(replies)} replies for {len(posts) - 1}"
    assert not any(" · accepted" in heading for heading in replies), "a name forges the accepted mark"


TARGETS = {"html": any_html, "html-words": html_words, "threads": threads}
