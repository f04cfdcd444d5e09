"""The posts of any forum or comment section: repeated texts, each with an author beside it."""

import re
from collections import Counter, defaultdict
from copy import copy
from typing import NamedTuple

from turbohtml import Element

from webseek.extract import trace
from webseek.extract.forums.fields import describe
from webseek.extract.html.fragment import post_markdown
from webseek.extract.html.tree import Classes, children, class_of, is_blank, parents, size, text_of
from webseek.extract.thread import Post

# For each forum program: a class that only it uses, and the selector of a post's text.
FORUMS = {
    "discourse": ("crawler-post", ".crawler-post .post"),
    "github": ("timeline-comment", ".comment-body"),
    "github_issue": ("react-issue-body", '[data-testid="markdown-body"]'),
    "xenforo": ("bbWrapper", ".message-body .bbWrapper"),
    "xenforo1": ("messageText", ".messageContent .messageText"),
    "phpbb": ("postprofile", ".postbody .content"),
    "fluxbb": ("postmsg", ".postmsg:not(.postsignature)"),
    "hacker_news": ("commtext", ".commtext, .toptext, .fatitem:not(:has(.toptext:not(:empty))) .titleline"),
    "invision4": ("ipsComment", "[data-role=commentContent]"),
    "vanilla": ("userContent", ".Message.userContent"),
    "vbulletin4": ("postbit", '[id^="post_message_"]'),
    "vbulletin5": ("js-post__content-text", ".js-post__content-text"),
    "khoros": ("lia-message-body-content", ".lia-message-body-content"),
    "invision5": ("ipsEntry", "[data-role=commentContent]"),
    "bbpress": ("bbp-body", ".bbp-body :is(.bbp-topic-content, .bbp-reply-content), .bbp-topic-content:has(p)"),
    "simple_machines": ("postarea", '.postarea .inner[id^="msg_"]'),
    "reddit": ("commentarea", ".thing > .entry .usertext-body"),
    "nodebb": ("posts-list", '[component="post/content"]'),
}
_BODY = re.compile(
    r"(?:.*[-_])?(?:post|comment|message|msg|reply|answer|email|action|note)[-_]{0,2}(?:body|content|text|message)",
    re.I,
)
_FRAME = re.compile(r"(?:.*[-_])?(?:post|comment|message|reply|answer)", re.IGNORECASE)
_METADATA = re.compile(r"author|user|avatar|meta|date|byline|signature|actions|reply|vote|score", re.IGNORECASE)
_FOLDED = re.compile(r"\d[\d,]* (?:hidden|remaining|more) (?:items?|conversations?|repl(?:y|ies)|comments?)")
_ATTACHMENTS = ':is(div, section, ul, dl, fieldset)[class*="attach" i], pre:not([class*="sig" i] *)'
_PERSON = 'a[href], img, .fn, cite, [itemprop=author], [class*="author" i], [class*="user" i], [class*="poster" i]'
_NEXT_PAGE = 'a[rel~=next], .pageNav-jump--next, a.morelink, [class*="pagination" i] [class*="next" i]'
_PROSE = "p, blockquote, ul, ol"
_AROUND_A_POST = "header, footer, aside, nav, form, dl, button"
_NOT_THE_POST = re.compile(r"\bsig|profile|poster|postleft|head|foot|react|attach|menu|control|tooltip", re.I)
_TITLE = "h2, h3, h4"
_MAX_KINDS = 6
_MAX_FRAME_CHARS = 1_500


class PagePosts(NamedTuple):
    posts: list[Post]
    is_forum: bool  # else the posts may be comments on the rest of the page
    notes: list[str]


def take_posts(body: Element, classes: Classes, url: str) -> PagePosts | None:
    """Removes the posts from the page, if it has any."""
    for forum, (name, selector) in FORUMS.items():
        if name in classes.by_name and (texts := _outermost(body.select(selector))):
            trace.record(trace.Step("recognized", forum))
            return PagePosts(_take(_framed(texts, body), url), True, _left_out(body))
    kinds = [body.select("[itemscope] [itemprop=text], [itemprop=commentText]")]
    names = sorted(filter(_BODY.fullmatch, classes.by_name), key=lambda name: -len(classes.by_name[name]))
    kinds += [body.find_all(class_=name) for name in names[:_MAX_KINDS] if len(classes.by_name[name]) > 1]
    best: dict[Element, Element] = {}
    for kind in kinds:
        frames = _framed(_outermost(kind), body)
        if len(frames) > max(1, len(best)) and _are_posts(frames):
            best = frames
    best = best or _repeated(body, classes) or _only_comment(body)
    if best:
        trace.record(trace.Step("recognized", "repeated posts with authors"))
    return PagePosts(_take(best, url), False, _left_out(body)) if best else None


def subject_of(body: Element) -> tuple[str, list[str]]:
    """The title and the state that GitHub gives an issue, a pull request or a discussion."""
    title = body.select_one("h1 :is(.js-issue-title, .markdown-title, [data-testid=issue-title])")
    state = title and body.select_one("[data-testid=header-state], span[data-status], .gh-header .State")
    return text_of(title), [text_of(state).lower()] if state else []


def _outermost(texts: list[Element]) -> list[Element]:
    members = set(texts)
    return [it for it in texts if members.isdisjoint(parents(it)) and (not is_blank(it) or it.select_one("img"))]


def _framed(texts: list[Element], body: Element) -> dict[Element, Element]:
    """For each text, the largest element around it that holds no other post but replies to it."""
    held = Counter(parent for text in texts for parent in parents(text))
    frames: dict[Element, Element] = {}
    claimed: set[Element] = set()
    for text in texts:
        frame, chars = text, size(text)
        for parent in parents(text, 12):
            if parent == body or parent in claimed or parent.tag == "main":
                break
            if held[parent] > 1:
                if frame == text and _is_named_frame(parent):  # replies are nested in it, beside its text
                    frame = parent
                break
            # The names and dates beside a thread's title are not those of its first post.
            if size(parent) - chars > _MAX_FRAME_CHARS or (frame != text and parent.select_one("h1")):
                break
            frame = parent
        claimed.add(frame)
        frames[text] = frame
    return frames


def _is_named_frame(element: Element) -> bool:
    return element.attr("itemscope") is not None or any(map(_FRAME.fullmatch, class_of(element).split()))


def _are_posts(frames: dict[Element, Element]) -> bool:
    """Whether most have an author, and none is a teaser that links to its own page."""
    sample = list(frames.items())[:6]
    signed = 0
    for text, frame in sample:
        around = copy(frame)
        for part in around.select(text.tag):
            if class_of(part) == class_of(text) and part.attr("itemprop") == text.attr("itemprop"):
                part.extract()
        post = describe(around)
        is_person = post.author and (post.date or around.select_one(_PERSON))  # other things have names too
        signed += frame != text and bool(is_person) and not _is_teaser(around, post.author)
    return signed > len(sample) / 2


def _is_teaser(frame: Element, author: str) -> bool:
    links = frame.select(':is(h1, h2, h3, h4) a[href]:not([href*="#"])')
    return any(author not in text_of(link) and not link.select_one("time") for link in links)


def _repeated(body: Element, classes: Classes) -> dict[Element, Element]:
    """Posts whose text has no name of its own: it is what remains of each, without the byline."""
    names = sorted(filter(_FRAME.fullmatch, classes.by_name), key=lambda name: -len(classes.by_name[name]))
    for name in names[:_MAX_KINDS]:
        frames = [it for it in body.find_all(class_=name) if it.tag in ("div", "li", "article", "section")]
        sample = [(it, describe(it)) for it in frames[:6]]
        if len(frames) < 2 or not all(
            post.author and post.date and not _is_teaser(it, post.author) for it, post in sample
        ):
            continue
        members = set(frames)
        holders = members.union(*(parents(frame) for frame in frames))
        texts = {}
        for frame in frames:
            parts = [it for it in frame if not (isinstance(it, Element) and (it in holders or _is_byline(it)))]
            frame.append(text := Element("div"))
            text.extend(parts)
            texts[text] = frame
        return texts
    return {}


def _only_comment(body: Element) -> dict[Element, Element]:
    """One alone is not told by repetition, but by WordPress's names."""
    text = body.select_one("li.comment .comment-content")
    frame = text and text.closest("li.comment")
    return {text: frame} if text and frame else {}


def _is_byline(element: Element) -> bool:
    if size(element) > 200 or element.select_one("pre"):
        return False
    if element.tag in ("header", "footer", "time") or _METADATA.search(class_of(element)):
        return True
    return size(element) < 80 and element.select_one("time") is not None


def _take(frames: dict[Element, Element], url: str) -> list[Post]:
    members = set(frames.values())
    answered = {frame: next((it for it in parents(frame) if it in members), None) for frame in members}
    reviews = {
        frame: frame.closest(".review-thread-component, .js-resolvable-timeline-thread-container") for frame in answered
    }
    beside = {text: _prose_beside(text, frame, members) for text, frame in frames.items()}
    repeats = Counter(text_of(it) for earlier, later in beside.values() for it in earlier + later)
    for text, frame in frames.items():
        # What several posts have word for word is a signature, or the site's own.
        earlier, later = ([it for it in each if repeats[text_of(it)] == 1] for each in beside[text])
        for paragraph in reversed(earlier):
            text.insert(0, paragraph)
        text.extend(later)
        if text != frame:
            text.extract()
        frame.extract()
    posts: dict[Element, Post] = {}
    by_indent: defaultdict[str, str] = defaultdict(str)
    titles = Counter(text_of(frame.select_one(_TITLE)).removeprefix("Re: ") for frame in members)
    del titles[""]
    for text, frame in frames.items():
        post = posts[frame] = describe(frame)
        title = frame.select_one(_TITLE) if len(titles) > 1 else None  # one alone is the thread's
        if title and text != frame and titles[text_of(title)] == 1 and _is_own_title(title, post):
            text.insert(0, title)
        if text != frame:
            text.extend(_outermost(frame.select(_ATTACHMENTS)))
        post.body = post_markdown(text, url)
        to = posts[parent].author if (parent := answered[frame]) in posts and parent else ""
        if (cell := frame.select_one("td[indent]")) and (
            indent := cell.attr("indent") or ""
        ).isdecimal():  # Hacker News
            to, by_indent[indent] = by_indent[str(int(indent[:4]) - 1)], post.author
        path = (review := reviews[frame]) and text_of(review.select_one("summary a, a.text-mono"))
        post.context = f"on {path}" if path else f"to {to}" if to else ""
    return [post for post in posts.values() if post.body]


def _prose_beside(text: Element, frame: Element, frames: set[Element]) -> tuple[list[Element], list[Element]]:
    """The paragraphs of a post that stand before and after the element with its text."""
    earlier: list[Element] = []
    later: list[Element] = []
    found = earlier
    pending = [] if text == frame else children(frame)[::-1]
    holders = set(parents(text, 12))
    while pending:
        part = pending.pop()
        if part == text:
            found = later
        elif part in holders:
            pending += reversed(children(part))
        elif part in frames or part.matches(_AROUND_A_POST) or _is_about_the_post(part):
            continue
        elif part.matches(_PROSE) or (part.tag == "div" and not part.select_one(f"div, {_PROSE}")):
            found += [part] if _is_sentences(part) else []
        else:
            pending += reversed(children(part))
    return earlier, later


def _is_about_the_post(part: Element) -> bool:
    names = f"{class_of(part)} {part.attr('id') or ''} {part.attr('itemprop') or ''}"
    return bool(_METADATA.search(names) or _NOT_THE_POST.search(names))


def _is_sentences(part: Element) -> bool:
    """Whether it is running text, and not a byline, a count or a row of links."""
    words = text_of(part)
    if part.select_one("time, relative-time, button") or 2 * sum(map(size, part.select("a"))) >= size(part):
        return False
    if words.endswith((".", "!", "?", "。", "！", "？")):
        return len(words) > 10
    return part.tag != "div" and len(words.split()) > 4 and not describe(part).date


def _is_own_title(title: Element, post: Post) -> bool:
    """Whether a heading is the post's own title, as of a review or a release, rather than its byline."""
    is_byline = (
        (post.author and post.author in title.text)
        or re.match(r"#\d|[\d/.-]{8,10} [\d:]+$", text_of(title))
        or title.select_one("time")
    )
    return not is_byline and not title.closest('[class*="attach" i]')


def _left_out(page: Element) -> list[str]:
    notes = []
    labels = [it.text[:200] for it in page.select("button, a")]
    folded = [found[0] for label in labels if (found := _FOLDED.search(label))]
    if folded:
        notes.append(f"The page leaves out {', '.join(folded[:5])}.")
    if page.select_one(_NEXT_PAGE) or any(it.strip().lower().startswith("next page") for it in labels):
        notes.append("The thread goes on, on further pages.")
    if page.select_one(".react-issue-body, [data-testid=issue-viewer-container]"):
        notes.append("GitHub renders an issue's comments with a script, so some may be missing.")
    return notes
