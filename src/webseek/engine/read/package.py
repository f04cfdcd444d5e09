"""Reading a `pkg:` address: a page of a package's docs, its source, or a change report."""

import asyncio
import os
from pathlib import Path
from urllib.parse import unquote

from msgspec.structs import replace

from webseek.core.deadline import Deadline
from webseek.core.errors import ReadError
from webseek.core.model import ReadRequest
from webseek.corpora.packages.address import PackageAddress
from webseek.corpora.packages.read import open_address
from webseek.corpora.storage import user_storage
from webseek.engine.read.page_cache import masked
from webseek.engine.resources import Resources
from webseek.extract import parsing
from webseek.fetch.page import FetchedPage
from webseek.retrieval.fragments import LINE_RANGE

_INDEXING_SHARE = 0.8  # of the time that is left


async def read_package(typed: str, request: ReadRequest, resources: Resources, deadline: Deadline) -> FetchedPage:
    """The whole file that `typed` names in the caller's project, without this machine's secrets."""
    caller, config = request.caller, resources.config
    if not (caller.project and caller.trusted):
        raise ReadError("Packages are read only in a project on this machine, and never over HTTP.", "refused")
    address = PackageAddress.parse(typed)
    assert address
    try:
        project = Path(os.path.realpath(caller.project))
    except OSError:
        raise ReadError("No package can be read: the working directory has been deleted.", "not_found") from None
    until = deadline.within(deadline.left() * _INDEXING_SHARE).at
    try:
        async with asyncio.timeout(deadline.left()):
            if ".." in address.spec:
                from webseek.engine.changes import Reports

                reports = Reports(resources, caller, config.domains, request.cache)
                page = FetchedPage(str(address), await reports.document(address, project, until))
                return await asyncio.to_thread(masked, page, config.masker)
            storage = user_storage(config)
            found = await asyncio.to_thread(open_address, address, project, storage, config.masker, until)
            verbatim = found.is_source or bool(LINE_RANGE.fullmatch(address.anchor))
            document = await parsing.parse(found.body, found.file.as_uri(), verbatim=verbatim)
    except TimeoutError:
        raise ReadError(f"Reading the package timed out after {deadline.seconds:.3g} s.", "timeout") from None
    if path := unquote(found.address.path):
        document = replace(document, title=f"{path} ({found.package})")
    return await asyncio.to_thread(masked, FetchedPage(str(found.address), document), config.masker)
