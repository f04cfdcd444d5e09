"""A prompt as agents write it, cut into the things that it asks for and rid of the words about the task.

The rules are for English. A prompt in another language is cut at its punctuation, and keeps all its words.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from webseek.retrieval.analyzer import STOP_WORDS, is_operator, tokenize

MAX_PARTS = 12  # any more are ranked as one

Form = Literal["question", "list", "summary"]

_TASK_VERBS = (
    "extract|list|enumerate|summari[sz]e|describe|explain|provide|give|show|tell|find|locate|identify|return|include"
    "|get|fetch|retrieve|quote|report|outline|compare|look (?:for|up|at)|search for|pull(?: out)?|grab|note|mention"
    "|focus(?:ing)? on|answer|state|say|read|check|determine|confirm|copy|capture|preserve|keep|highlight|cover"
)
_POLITE = r"(?:(?:please|also|and|then|just|now|finally|briefly|specifically|especially|(?:can|could) you),? )*+"
_LEADING_VERB = re.compile(rf"(?i)^{_POLITE}(?:{_TASK_VERBS})\b(?![-_.(]\w|\()(?: (?:me|us|out)\b)?")
# Further on in a sentence, "return" or "read" is more likely what the program should do.
_LATER_VERB = re.compile(
    rf"(?i)^{_POLITE}(?:extract|list|summari[sz]e|describe|explain|provide|give|show|tell|say|quote"
    rf"|include|mention|(?:{_TASK_VERBS})(?= (?:all|every|any|how|what|which|whether)\b))(?= |$)(?: (?:me|us)\b)?"
)
_CLEAR_TASK = re.compile(
    rf"(?i)^{_POLITE}(?:summari[sz]e|explain|describe|enumerate|(?:{_TASK_VERBS})"
    r" (?:me|us|all|every(?:thing)?|each|any|how|what|which|whether|exact)\b)"
)
# These are about the page or the reply wherever they stand.
_ABOUT_THE_TASK = re.compile(
    r"""(?ix)(?<![\w.-])(?:
      (?:this|that)\ (?:\w+\ )?(?:page|document|doc|article|guide|section|post|readme|site|module|release|repo\w*)
        (?:\ (?:says?|covers?|recommends?|describes?|mentions?|lists?))?
      | (?:from|on|in|of)\ the\ (?:page|document|article|docs)(?!\ \w) | the\ (?:page|docs?)\ says?
      | (?:the\ )?(?:info(?:rmation)?|details?|documentation|docs|sections?|guidance|answers?|entry|(?:any|every)thing)
        \ (?:about|on|for|regarding|related\ to|where)
      | the\ page\ (?:covers|describes|mentions|lists|recommends)
      | (?<!do\ )(?<!dont\ )(?<!when\ )(?:i|we)(?:'d|\ would)?\ (?:also\ )?(?:need|want|like)
        (?:\ to\ (?:know|understand|see|find))?
      | (?:i'm|i\ am|we're)\ (?:looking\ for|interested\ in)
      | (?:a\ )?(?:full|complete|comprehensive|entire|whole)\ (?:list|set)\ of
      | (?:main|key)\ (?:points|content|ideas|takeaways|topics|concepts)
      | (?:full|complete|entire|whole|raw)\ (?:content|text|page|document|article)s?(?!\ search)
      | (?:a\ |an\ )(?:\w+\ )?(?:summary|overview)(?:\ of)? | summari[sz]e | tl;?dr
      | (?:short|brief|one-line)\ (?:description|explanation)s? | code\ (?:examples?|snippets?|samples?)
      | step[- ]by[- ]step | word\ for\ word | in\ (?:full|detail)
      | if\ (?:any|available|present|there\ (?:are|is)\ any)(?!\ \w)
      | verbatim | please | briefly
    )(?![\w(-])"""
)
# Dropped only from what is clearly an instruction, since a query may mean them.
_FILLER = re.compile(
    r"""(?ix)(?<![\w.`"'%$/-])(?:
      all|every|everything|each|any|anything|both|also|plus|them|they|those|here|such|etc|e\.g|i\.e|vs|versus|including
      |included|exact|exactly|precise|specific|specifically|especially|particularly|relevant|related|available|important
      |complete|comprehensive|detailed|details|information|mentioned|listed|described|documented|shown|discussed|needs?
      |supported|various|possible|compared|along|well|things|someone|way|main(?=\ )|full(?=\ )|(?<=\w\ )page(?=\W*$)
    )(?![\w(`"=-]|\.\w)"""
)
# What a prompt wants to know about each thing. Alone, they are no topic.
_ATTRIBUTE_WORDS = """
    default defaults value values name names type types description descriptions meaning meanings means signature
    signatures example examples code syntax usage wording text content contents command commands parameter parameters
    argument arguments purpose one order short brief used use uses work works version versions number numbers date
    snippet snippets caveats notes warnings explanation fix cause three two four five following cover covers list
    ones about instead replacement replacements alternative alternatives allowed key keys flag flags option
    options directive directives setting settings
"""
ATTRIBUTE_WORDS = frozenset(_ATTRIBUTE_WORDS.split())

_ALL = re.compile(
    rf"(?i)^{_POLITE}(?:list|enumerate)\b(?! (?:comprehension|is|of|index|to)\b)"
    r"|(?:^|\b(?:" + _TASK_VERBS + r"|me|are|need|want|and|of) )(?:all|every|each)\b(?!-)"
    r"|\b(?:full|complete|comprehensive|entire|whole|a|the) (?:list|table) of\b"
    r"|^(?:what|which) (?:[\w()-]+ ){0,3}\w+s (?:are (?:available|supported|there|built)|exist|(?:does|do|can) )"
    r"|^what are the (?:[\w()-]+ ){0,3}\w{3,}[^\Wsu]s\b"
)
_REFERS_BACK = re.compile(r"(?i)\b(?:(?:them|these|those) all|all of (?:them|these)|list them|for each(?: one)?$)")
_EACH = re.compile(r"(?i)each\b")
_SUMMARY = re.compile(
    r"(?i)\b(?:summari[sz]e|(?:a|an) (?:\w+ )?(?:summary|overview)|tl;?dr|(?:main|key) (?:points|content|ideas)"
    r"|key takeaways|(?:full|complete|entire|whole) (?:content|page|document|article)"
    r"|what(?: is|'s) this \w+(?: about)?$)\b"
    r"|^(?:summary|overview)(?: of\b|$)"
)
_BACKGROUND = re.compile(r"(?i)(?:i|i'm|i've|we|we're|we've|our|my|context|background|the user)\b|\w{3,}ing [^,]*\.$")
_SETTING = re.compile(r"(?i)(?:in|for|on|with|using|from|according to|when|if|given|as of) ")
# This asks more about the things that were named before it.
_FOLLOW_UP = re.compile(r"(?i)with |(?:\w+ )?(?:when|what|how) (?:each|it|they)\b")
_WITH_ATTRIBUTES = re.compile(r"(?i)(?<=\w) with (?:its|their|an?) .*")
_NARROW = re.compile(r"(?i)(?:how|why|is|does|do|can) ")
_REQUEST = re.compile(r"(?i)\?|\b(?:need|want|looking|interested|how|what|which|why|like to)\b")
_ABOUT_THE_REPLY = re.compile(
    r"(?i)(?:(?:do not|don't) (?:paraphrase|summari[sz]e|omit|skip|truncate|include|invent|guess|leave)"
    r"|be (?:precise|concise|brief|thorough|specific|exact|complete|comprehensive)"
    r"|keep it |(?:respond|reply) (?:in|with)"
    r"|format (?:it|as|the (?:answer|output|result))|if (?:\w+ ){0,8}(?:\w+, )?say so)\b"
)
_EXCLUSION = re.compile(r"(?i)\((?:not|but not|except|excluding|ignore) [^()]{0,80}\)")
_PROTECTED = re.compile(
    r"`[^`\n]{1,200}`|\"[^\"\n]{1,200}\"|“[^”\n]{1,200}”|(?<=\w)\([^()\n]{0,80}\)"
    r"|\b(?:e\.g|i\.e|vs)\."
)
_ITEM_MARK = r"(?:^|(?<=\s))(?:\(?(?:\d{1,2}|[a-h])\)|\d{1,2}\.)\s|^\s*+[-*•]\s"
_SENTENCE_BREAK = re.compile(
    rf"\n|{_ITEM_MARK}|(?<=[\w)\0][.?!])\s++(?=[A-Z\0])|(?<=[\w)\0*]\?)\s|;\s|[。？；]", re.MULTILINE
)
_CLAUSE_BREAK = re.compile(
    r"(?i),\s++(?:(?:and|or|plus)\s)?|[，、]|:\s|\s\(|\)(?:[\s,.?]|$)|\s(?:as well as|plus)\s"
    rf"|\sand\s(?=(?:the|an?|its|their|any|all|how|what|which|when|where|why|whether|is|does|do|can"
    rf"|{_TASK_VERBS})\s)"
)
_AND = re.compile(r"\sand\s")
_COMPARISON = re.compile(r"(?i)^(?:what(?:'s| is| are) )?(?:the )?differences? between ")
# A modifier, and the last of its series, which has the word that they all modify.
_SERIES = [
    (re.compile(r"[a-z]+ly"), re.compile(r"[a-z]+ly (\w+)")),
    (re.compile(r"(?:the )?[a-z]+(?<!s)"), re.compile(r"[a-z]+ ([a-z]{3,}[^\Wsu]s)")),
]
_SECOND_QUESTION = re.compile(r"(?i),? and (?=(?:how|what|which|when|where|why|whether)\b)")
_MIN_INSTRUCTION_WORDS = 12
_MAX_PROMPT_CHARS = 4_000  # of one that is cut into parts


class Part(NamedTuple):
    text: str  # without the words about the task
    form: Form = "question"


class Instruction(NamedTuple):
    text: str  # all that is about the subject, background included
    parts: list[Part]
    is_broad: bool = False  # it asks for more than one passage can hold, so it is worth the whole budget


def parse_instruction(prompt: str) -> Instruction:
    """What `prompt` asks for. A plain query is one part, with all its words."""
    prompt = prompt.strip()
    if len(prompt) > _MAX_PROMPT_CHARS or not _is_instruction(prompt):
        return Instruction(prompt, [Part(prompt)])
    sentences = [
        each for each in _split(_SENTENCE_BREAK, _EXCLUSION.sub("", prompt)) if not _ABOUT_THE_REPLY.match(each)
    ]
    requests = [each for each in sentences if not _BACKGROUND.match(each) or _REQUEST.search(each) or ":" in each]
    parts: list[Part] = []
    for sentence in requests or sentences:
        for part in _with_shared_words(list(_parts(sentence))):
            if has_topic(part.text) or not parts or part.form == "summary":
                parts.append(part)
            elif part.form == "list" and _has_words(part.text) and not _EACH.search(sentence):
                parts.append(part)  # as in "list all parameters"
            elif part.form == "list" and parts[-1].form == "question":
                parts[-1] = parts[-1]._replace(form="list")
    if len(parts) > 1:  # what is left of "Tell me:" or "I need three things:"
        parts = [part for part in parts if has_topic(part.text) or part.form != "question"] or parts[:1]
    if len(parts) > MAX_PARTS:
        parts[MAX_PARTS - 1 :] = [Part(" ".join(part.text for part in parts[MAX_PARTS - 1 :]))]
    subjects = [" ".join(part.text for part in _parts(sentence, with_setting=True)) for sentence in sentences]
    text = " ".join([*filter(has_topic, subjects)] or subjects)
    if not _has_words(text):
        return Instruction("", [Part("", "list" if parts and parts[0].form == "list" else "summary")], is_broad=True)
    if not parts or (len(parts) == 1 and parts[0].form == "question"):
        parts = [Part(text)]
    return Instruction(text, parts, is_broad=len(parts) > 1 or parts[0].form != "question")


def has_topic(text: str) -> bool:
    """Whether `text` says what it is about, unlike "with its default value"."""
    return _has_words(text, ATTRIBUTE_WORDS)


def _has_words(text: str, besides: frozenset[str] = frozenset()) -> bool:
    words = (word for word in tokenize(text) if word not in STOP_WORDS and word not in besides)
    return any(words) or any(is_operator(word.strip("`?")) or re.match(r"[-%]\w", word) for word in text.split())


def _is_instruction(prompt: str) -> bool:
    if _CLEAR_TASK.match(prompt) or _SUMMARY.search(prompt) or _ABOUT_THE_TASK.search(prompt):
        return True
    if _SECOND_QUESTION.search(prompt) or _REFERS_BACK.search(prompt) or (_ALL.match(prompt) and prompt[:1].isupper()):
        return True
    if (verb := _LEADING_VERB.match(prompt)) and prompt[0].isupper() and prompt.startswith(" the ", verb.end()):
        return True
    breaks = len(_split(_SENTENCE_BREAK, prompt.replace(";", ""))) - 1
    commas = len(_split(re.compile(r",\s|[，、]"), prompt)) - 1
    is_worded = bool(breaks or verb or (commas and not prompt.islower()))
    is_long = len(prompt.split()) >= _MIN_INSTRUCTION_WORDS
    return breaks + commas > 1 or bool(breaks and prompt.count("?") > 1) or (is_long and is_worded)


def _split(breaks: re.Pattern[str], text: str) -> list[str]:
    """`text` cut at `breaks`, but not inside code, quotation marks or a call's arguments."""
    masked = _PROTECTED.sub(lambda found: "\0" * len(found[0]), text)
    edges = [0, *(edge for found in breaks.finditer(masked) for edge in found.span()), len(text)]
    return [piece for start, end in zip(edges[::2], edges[1::2], strict=True) if (piece := text[start:end].strip())]


def _parts(sentence: str, *, with_setting: bool = False) -> Iterator[Part]:
    """The clauses of a sentence. One that only sets the scene, as in "In React, what…", asks for nothing."""
    clauses = _split(_CLAUSE_BREAK, sentence)
    if len(clauses) > 1 and _SETTING.match(clauses[0]) and not with_setting:
        del clauses[0]
    for number, clause in enumerate(clauses):
        bare = clause.rstrip(".?!")
        subject = _subject((_LATER_VERB if number else _LEADING_VERB).sub("", clause))
        if _SUMMARY.search(bare):
            yield Part(subject, "summary")
        elif _REFERS_BACK.search(bare):
            yield Part(subject if with_setting else "", "list")
        elif _ALL.search(bare) and not _NARROW.match(bare) and not (number and _EACH.match(bare)):
            yield Part(subject if with_setting else _WITH_ATTRIBUTES.sub("", subject), "list")
        elif number and _FOLLOW_UP.match(bare) and not with_setting:
            continue
        else:  # "A and B" are two things, unless they are a word each in a longer clause
            halves = _split(_AND, subject)
            is_series = len(clauses) > 1 or (len(halves) == 2 and min(len(half.split()) for half in halves) > 2)
            yield from map(Part, halves if is_series and len(halves) > 1 else [subject])


def _with_shared_words(parts: list[Part]) -> list[Part]:
    """The parts of a sentence, with "daily, weekly and monthly backups" as three kinds of backups."""
    if len(parts) > 2:  # each thing that is compared is looked up alone
        parts = [part._replace(text=_COMPARISON.sub("", part.text)) for part in parts]
    for modifier, last in _SERIES:
        shared = ""
        for at, part in reversed(list(enumerate(parts))):
            if shared and modifier.fullmatch(part.text):
                parts[at] = part._replace(text=f"{part.text} {shared}")
            else:
                shared = found[1] if (found := last.fullmatch(part.text)) else ""
    return parts


def _subject(clause: str) -> str:
    """`clause` without its words about the task. Code and quotations stay as they are."""
    for pattern in (_ABOUT_THE_TASK, _FILLER):
        clause = " ".join(_split(pattern, clause))
    return re.sub(r"(?:(?<=[\w)`\"*>])| |^)[.?!:]$", "", clause)
