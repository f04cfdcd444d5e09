"""What a reader of a page would miss, by the page's own markup, and whether an output holds it.

post, comment, row   kept when 80% of its word triples are in the output (a row's must be on one line)
code, tab            kept when its lines follow one another exactly, blanks aside
term                 a definition list's term: kept when its words follow one another
markup               a page whose output holds no leftover table tags outside code
"""

import re
from copy import deepcopy

import lxml.html


def of_class(*names):
    return " or ".join(f'contains(concat(" ", normalize-space(@class), " "), " {name} ")' for name in names)


ASIDE = (
    "ancestor-or-self::*[self::nav or self::footer or self::template or self::dialog or @role='navigation'"
    f" or {of_class('toc', 'sidebar', 'navheader', 'navfooter', 'sphinxsidebar')}]"
)
IN_TAB = f"ancestor::*[@role='tabpanel' or {of_class('tabbed-block', 'vp-code-group')}]"
UNSEEN = "ancestor-or-self::*[@hidden or @aria-hidden='true' or contains(translate(@style, ' ', ''), 'display:none')]"
NOISE = (
    ".//*[self::script or self::style or self::svg or self::button or self::aside"
    f" or {of_class('lightbox-wrapper', 'js-post-notice', 'headerlink', 'viewcode-link')}"
    f" or {of_class('linenos', 'lineno', 'ln', 'lnt', 'linenumber', 'line-number', 'source-line-no')}]"
)


def words(text):
    return re.findall(r"[^\W_]+", text.lower())


def triples(text):
    found = words(text)
    return set(zip(found, found[1:], found[2:], strict=False))


def text_of(element, code=False):
    element = deepcopy(element)
    for noise in element.xpath(NOISE):
        noise.drop_tree()
    for part in element.xpath(".//br" if code else ".//br|.//p|.//div|.//li|.//pre|.//td|.//th|.//h1|.//h2|.//h3"):
        part.tail = "\n" + (part.tail or "")
    for raised in () if code else element.xpath(".//sup"):  # 2 and a raised 32 are not the word "232"
        raised.text = " " + (raised.text or "")
    return element.text_content()


def lines(text):
    """Printable ASCII without blanks, since some pages were saved garbled; and without the frame's quote marks."""
    return "\n".join(filter(None, (re.sub(r"[^!-~]", "", line).lstrip(">") for line in text.split("\n"))))


def items(html):
    """(kind, text) for all that a reader of this page would miss."""
    page = lxml.html.fromstring(html.encode(), parser=lxml.html.HTMLParser(encoding="utf8", huge_tree=True))
    posts = page.xpath(
        f"//div[{of_class('js-post-body')}] | //div[{of_class('crawler-post')}]//div[{of_class('post')}]"
    )
    if posts:
        found = [("post", text_of(post)) for post in posts]
        found += [("comment", text_of(each)) for each in page.xpath(f"//span[{of_class('comment-copy')}]")]
        return [(kind, text) for kind, text in found if len(words(text)) >= 4]
    found = []
    for pre in page.xpath(f"//pre[not({ASIDE} or .//pre or .//div or .//table)][{IN_TAB} or not({UNSEEN})]"):
        code = lines(text_of(pre, code=True))
        is_styled_lines = "\n" not in code and len(code) > 50  # its line ends may be in a style sheet
        if re.search(r"[a-zA-Z]{3}", code) and not is_styled_lines:
            found.append(("tab" if pre.xpath(IN_TAB) else "code", code))
    for term in page.xpath(f"//dt[following-sibling::dd][not({ASIDE} or {UNSEEN})][@id or .//code or .//*[@id]]"):
        if len("".join(words(text := text_of(term)))) >= 4:
            found.append(("term", text))
    for row in page.xpath(f"//table[.//th][not(.//table or .//pre or {ASIDE})]//tr[count(td) > 1][not({UNSEEN})]"):
        if len(words(text := text_of(row))) >= 5:
            found.append(("row", text))
    return found


def judge(html, output):
    """(kind, text, kept) for each item of the page."""
    prose = re.sub(r"\]\((?:[^()\s]|\([^()]*\))*\)", "]", output)
    code, letters, all_triples = f"\n{lines(output)}\n", "".join(words(prose)), triples(prose)
    by_line = [triples(line) for line in prose.splitlines() if "|" in line]
    for kind, text in items(html):
        if kind in ("code", "tab"):
            kept = f"\n{text}\n" in code
        elif kind == "term":
            kept = "".join(words(text)) in letters
        else:
            wanted = triples(text)
            kept = any(
                len(wanted & have) >= 0.8 * len(wanted) for have in (by_line if kind == "row" else [all_triples])
            )
        yield kind, text, kept
    yield "markup", "", not re.search(r"<t[rdh][ >]", re.sub(r"(?s)```.*?```|`[^`\n]*`", "", output)) or "&lt;t" in html
