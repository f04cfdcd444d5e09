"""Reducing pasted error output to a query: the error and its message first, without stack frames or local folders."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

_Kind = Literal["frame", "dropped", "exception", "text"]  # of a line; an exception is one that ends a Python traceback

_WRAPPER_CHARS = 200  # of an error that wraps others, so that the root cause fits a provider's limit too
_REMOVED = "\nStack trace:\n"  # stands for a frame that was cut out of a line

# Frames that can be told from the text around them, also when the line ends were lost.
_PYTHON_FRAME = r'File "[^"\n]{1,400}", line \d+'
_INLINE_FRAME = re.compile(
    r"Traceback \(most recent call last\):"
    rf"|{_PYTHON_FRAME}.{{0,600}}?(?= File \"| (?:\w+\.)*(?:[A-Z]\w+|\w*error|timeout)(?:: |$))"
    r"|\bat (?:async |new )?[^\s(]{1,300}(?: \[as \w+\])? ?"
    r"\((?:[^()\n]{0,400}:\d+|Native Method|Unknown Source|<anonymous>|index \d+)\)(?: ~?\[\S{1,200}\])?"
    r"|(?<!panicked )\bat (?:async )?(?:[A-Z]:\\[^:\n]{1,300}|\S{1,400}):\d+:\d+(?!\S)"
    r"|\bgoroutine \d+ \[[^\]\n]{1,60}\]:"
    r"|(?<!\S)\S{1,300}\([^()\n]{0,300}\) \S{1,400}\.go:\d+(?: \+0x\w+)?"
    r"|(?<!\S)\.\.\. \d+ (?:more|common frames omitted)"
)
_SECTION = re.compile(r" (?=Caused by: |During handling of the above|The above exception was|[Ss]tack backtrace:)")
# A frame that is followed by its source code: Python, IPython, pytest.
_FRAME_WITH_SOURCE = re.compile(
    rf"{_PYTHON_FRAME}(?:, in \S+)?|File \S.*:\d+, in .*|Cell In ?\[\d+\], line \d+.*|\S+\.py:\d+: in \S+"
)
_FRAME = re.compile(
    r"at (?:async |new )?[^\s(]+(?: \[as \w+\])?(?:\(| \((?=.*(?:\d|<anonymous>|native)\))).*"  # JVM, .NET, Node
    r"|(?:at|-->) .*:\d+(?::\d+)?\)?(?: \{)?"  # Node, Rust
    r"|(?:[A-Za-z]:[\\/]|file:|node:|/)[^:]*:\d+(?: \+0x\w+.*)?|\S+\.go:\d+(?: \+0x\w+.*)?"  # Node's first line, Go
    r"|from .*:\d+:in [`'].*"  # Ruby
    r"|#\d+ +(?:0x\w+ .*|.*\(\d+\): .*|\{main\}|.*\.dart:.*)"  # gdb, PHP, Dart
    r"|[\w.$<>/]*@\S+:\d+:\d+"  # Firefox, Safari
    r"|(?:Exception Group )?Traceback \(most recent call last\):|goroutine \d+ .*\]:|[Ss]tack (?:back)?trace:"
    r"|Require stack:|\.\.\. \d+ (?:more|common frames omitted|lines matching .*)"
)
# What stands between frames, but is no proof of a trace.
_DECORATION = re.compile(
    r"[-+=_~^| ]*|```\w*|[-+]{4,} \d+ -+|(?:-*> *)?\d* *[|│].*|-+> \d+ .*|exit status \d+|\[signal .*|created by \S+.*"
    r"|During handling of the above .*|The above exception was .*|\[Previous line repeated .*|--- End of .*"
    r"|note: .*RUST_BACKTRACE.*|- (?:/|[A-Za-z]:\\).*|thrown in .* on line \d+"
)
_PYTHON_EXCEPTION = re.compile(r"(?:[\w<>]+\.)*[A-Z]\w*(?::.*)?|(?:\w+\.)+\w+: .*")
_ERROR = re.compile(
    r"(?:Uncaught |Unhandled exception\. |PHP )?[\w.$]*(?:Error|Exception)(?: ?\[\w+\])?(?::|$)"
    r"|(?i:(?:fatal )?error(?:\[\w+\]| [A-Z]+\d+)?|panic|panicked|fatal):|.*\([\w:]+Error\)$"
)
_PREFIX = re.compile(r'^(?:Exception in thread "[^"]*" |Caused by: |---> |E {3,}|.{1,400}?:\d+:in [`\'][^\']*\': )')
_RUST_PANIC = re.compile(r"thread '[^'\n]*'(?: \(\d+\))? panicked at (?:[^\n']{1,400}?\.rs:\d+:\d+:\s*)?")

_SOUNDS_LIKE_AN_ERROR = re.compile(
    r"(?i:error|exception|warning|panic|fatal|fail|denied|no such|not found|cannot|can't|could not|unable to)"
    r"|\bE[A-Z]{4,}\b|\bERR\b|\.\w{1,4}:\d+"
)
_NAME = r"""[^\\/\s:"'`<>|(),;\[\]]{1,100}+"""
_WORD = r"""[^\\/\s:"'`<>|(),;\[\].]{1,100}+"""
_ROOT = r"(?:file:///?)?(?:\\\\\?\\)?(?:[A-Za-z]:[\\/]+|\\\\+|~?/|\.\.?[\\/])"
_PATH = re.compile(
    # A folder's name may have spaces where quotes or a drive letter show that it is one, or it has only two words,
    # or they are capitalised.
    rf"(?:(?<=['\"`(])(?={_ROOT})|(?<![\w/])(?=[A-Za-z]:[\\/])){_ROOT}"
    rf"(?:(?:{_WORD}(?: {_NAME}){{1,4}}|{_NAME})[\\/]+){{0,40}}(?:{_WORD}(?: {_NAME}){{1,4}}(?=['\"`])|{_NAME})?"
    rf"|(?:(?<![\w/\\:.@~*-])|(?<=:)(?=/\w))(?<!GET )(?<!POST )(?<!route ){_ROOT}"
    rf"(?:(?:{_WORD} {_WORD}|{_NAME}(?: (?=[A-Z\d-]){_NAME}){{0,4}})[\\/]+){{1,40}}(?:{_NAME})?"
    rf"|(?<![^\s'\"`(])(?:{_NAME}[\\/]){{1,40}}{_NAME}(?=:\d|\(\d+,\d+\))"
)
_HOME = re.compile(r"(?:[A-Za-z]:|/mnt/\w|/\w|/var|/usr)?/(?:home|Users)/[^/]+|/root\b|~")
_PRIVATE = re.compile(
    r"[A-Za-z]:/|/(?:srv|mnt|workspaces?|tmp|private|Volumes|usr/src|var/(?:www|folders|tmp))/"
    r"|/(?:opt|app|data|media|work|builds?|code)/.*\.\w+$"  # without a file, these may well be a site's routes
)
_PUBLIC = re.compile(
    r"~/\.|/(?:etc|usr(?!/src|/home)|lib\w*|s?bin|dev|proc|sys|run|var/(?:run|lib|log)|opt/homebrew)/"
    r"|(?i:[a-z]:/(?:windows|program files))"
)
_FILE_NAME = re.compile(r".*\.[A-Za-z]\w{0,9}(?:\.\d+)*\.?|[A-Z][a-z]+file")


def condense(text: str, own_folders: Sequence[str] = ()) -> tuple[str, bool]:
    """`text` as it should be searched for, and whether it had stack frames. Other text comes back unchanged."""
    lines = list(_classify(_lines(text)))
    has_frames = any(kind == "frame" for kind, _ in lines)
    if not (has_frames or _SOUNDS_LIKE_AN_ERROR.search(text)):
        return text, False
    message = (_errors_first(lines) if has_frames else "") or text
    return _PATH.sub(lambda path: _without_folders(path, has_frames, own_folders), message), has_frames


def _lines(text: str) -> list[str]:
    """The lines of `text`, restored where a log escaped them or an agent joined them."""
    if re.search(r"\\n(?:  |\\t)", text):
        text = re.sub(r'\\([nrt"\\])', lambda escape: {"n": "\n", "r": "", "t": "\t"}.get(escape[1], escape[1]), text)
    lines = []
    for line in _RUST_PANIC.sub(f"{_REMOVED}panicked: ", text).split("\n"):
        # One frame within a line was chosen by whoever wrote the query, unless source code follows it.
        if len(_INLINE_FRAME.findall(line)) > (0 if re.search(rf"{_PYTHON_FRAME}, in \S+ ", line) else 1):
            line = _SECTION.sub("\n", _INLINE_FRAME.sub(_REMOVED, line))
        lines += line.split("\n")
    # An exception group is drawn inside a margin.
    return [re.sub(r"^ *[|+] ", "", line) for line in lines] if "Exception Group" in text else lines


def _classify(lines: list[str]) -> Iterator[tuple[_Kind, str]]:
    source_indent: int | None = None  # of the frame whose source code may follow
    in_backtrace = False
    for raw, following in zip(lines, [*(each.strip() for each in lines[1:]), ""], strict=True):
        line, indent = raw.strip(), len(raw) - len(raw.lstrip())
        in_backtrace = in_backtrace or line.lower().startswith("stack backtrace:")
        if _FRAME_WITH_SOURCE.fullmatch(line):
            source_indent = indent
            yield "frame", line
        elif _FRAME.fullmatch(line) or (in_backtrace and re.match(r"(?i:stack backtrace: )?\d+: ", line)):
            yield "frame", line
        elif _DECORATION.fullmatch(line) or (source_indent is not None and indent > source_indent):
            yield "dropped", line
        elif source_indent is not None and _PYTHON_EXCEPTION.fullmatch(line):
            source_indent = None
            yield "exception", line
        else:
            is_code = (
                # A traceback may have lost its indents.
                (source_indent is not None and (following[:5] == "File " or _PYTHON_EXCEPTION.fullmatch(following)))
                or re.fullmatch(r"[~^]*\^[~^]*", following)
                or (line.endswith(")") and re.fullmatch(r".*\.(?:go|s):\d+(?: \+0x.*)?", following))
            )
            source_indent = source_indent if is_code else None
            yield "dropped" if is_code and not _ERROR.match(line) else "text", line


def _errors_first(lines: list[tuple[_Kind, str]]) -> str:
    """The error that ended the program, then its causes from the root up, then any other text."""
    errors: list[str] = []
    others: list[str] = []
    continues = python = False
    for kind, line in lines:
        bare = _PREFIX.sub("", line)
        if kind in ("frame", "dropped"):
            continues = False
        elif kind == "exception" or bare != line or _ERROR.match(bare):
            errors.append(bare)
            continues, python = True, python or kind == "exception"
        elif continues:
            errors[-1] += f" {line}"
        else:
            others.append(line)
    # Python prints the root cause first, and the others last.
    errors = list(dict.fromkeys(errors[-1:] + errors[:-1] if python else errors[:1] + errors[:0:-1]))
    if len(errors) > 1 and len(errors[0]) > _WRAPPER_CHARS:
        errors[0] = errors[0][:_WRAPPER_CHARS].rsplit(" ", 1)[0]
    return " ".join([*errors, *dict.fromkeys(others)])


def _without_folders(found: re.Match[str], in_trace: bool, own_folders: Sequence[str]) -> str:
    """A local path as its file's name, or its place within a library. System paths and URL paths are search terms."""
    path = re.sub(r"[\\/]+", "/", re.sub(r"^(?:file://(?:/(?=\w:))?|\\\\\?\\)", "", found[0]))
    home = _HOME.match(path)
    is_own = any(f"{path}/".startswith(folder.replace("\\", "/") + "/") for folder in own_folders if len(folder) > 1)
    folder, _, name = path[home.end() if home else 0 :].rpartition("/")
    is_file = _FILE_NAME.fullmatch(name) is not None
    has_line = is_file and re.match(r":\d|\(\d|\"?,? (?:on )?line \d", found.string[found.end() : found.end() + 12])
    is_local = home or _PRIVATE.match(path) or found[0].startswith(("\\\\", "file:")) or (in_trace and is_file)
    if not (is_own or has_line or (is_local and not _PUBLIC.match(path))):
        return found[0]
    if library := re.search(r".*/(?:site-packages|dist-packages|node_modules)/(.+)", path):
        return library[1]
    return name if is_file or folder.endswith("/bin") else ""
