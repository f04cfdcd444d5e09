"""Reading one page or file for a caller: load it, then return the part that was asked for."""

import asyncio
import os
import re
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

from msgspec.structs import replace

from webseek.config.load import Config
from webseek.core.errors import ReadError, UsageError
from webseek.core.limits import MAX_PAGE_BYTES, MAX_QUERY_CHARS, MAX_URL_CHARS, MIB
from webseek.core.model import Page, Reading
from webseek.core.text import one_line
from webseek.engine.load import load_page
from webseek.engine.plan import budget
from webseek.engine.render import page_room
from webseek.reading.extract.formats import extract
from webseek.reading.markdown import Document
from webseek.reading.passages.select import select
from webseek.reading.passages.window import window
from webseek.system import paths
from webseek.system.net import Network

READ_SECONDS = 30.0
_BARE_HOST = re.compile(r"[\w-]+(\.[\w-]+)+(:\d+)?([/?#].*)?|localhost(:\d+)?(/.*)?")


async def read(reading: Reading, config: Config, network: Network) -> Page:
    tokens = budget(reading.tokens, config)
    if len(reading.about) > MAX_QUERY_CHARS:
        raise UsageError(f"The question is over {MAX_QUERY_CHARS:,} characters. Keep only its key words.")
    if reading.offset < 0:
        raise UsageError("offset must be 0 or more.")
    place = _locate(reading, config)
    if isinstance(place, Path):
        url, document = place.as_uri(), await asyncio.to_thread(_load_file, place)
        document = replace(document, text=config.masker.known(document.text))
    else:
        seconds = min(READ_SECONDS, config.settings.timeout or READ_SECONDS)
        url, document = await load_page(place, config.domains, config, network, seconds, reading.stay_on_host)
    if reading.offset > len(document.text):
        raise UsageError(f"offset is past the end of the page, which has {len(document.text):,} characters.")

    page = Page(url, document.title)
    room = page_room(page, tokens)
    if reading.about.strip():
        return replace(page, text=await asyncio.to_thread(select, reading.about, document.text[reading.offset :], room))
    text, next_offset = window(document.text, reading.offset, room)
    return replace(page, text=text, next_offset=next_offset)


def _locate(reading: Reading, config: Config) -> Path | str:
    """The file, or the web address, that the caller means."""
    typed = reading.url.strip()
    if len(typed) > MAX_URL_CHARS or not typed or "\0" in unquote(typed):
        raise UsageError(f"Give a web address or a file, of at most {MAX_URL_CHARS:,} characters.")
    if typed[:5].lower() == "file:":
        path = Path(url2pathname(urlsplit("file:///" + re.sub(r"(?i)^file:(//localhost)?/*", "", typed)).path))
    elif "://" in typed:
        return typed
    else:
        path = paths.expand(typed)
        if _BARE_HOST.fullmatch(typed) and not (reading.any_file and os.path.lexists(path)):
            return f"https://{typed}"
    if not reading.any_file:
        real = Path(os.path.realpath(path))
        if not any(real.is_relative_to(os.path.realpath(folder)) for folder in config.docs):
            raise ReadError("Only web addresses, and files inside the configured `docs` folders, can be read.")
    return path


def _load_file(path: Path) -> Document:
    name = one_line(str(path))
    try:
        if not path.is_file():
            raise ReadError(f"{name} is not a file. Give a file, or a web address that starts with https://.")
        if path.stat().st_size > MAX_PAGE_BYTES:
            raise ReadError(f"{name} is over the limit of {MAX_PAGE_BYTES // MIB} MiB. Split it.")
        body = path.read_bytes()
    except OSError as error:
        raise ReadError(f"{name} cannot be read: {error.strerror}.") from None
    return extract(body, path.as_uri())
