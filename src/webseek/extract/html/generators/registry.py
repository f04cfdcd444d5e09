"""The known generators, and which of them made a page."""

from webseek.extract import trace
from webseek.extract.html.generators import (
    asciidoctor,
    crystal,
    docbook,
    doxygen,
    gi_docgen,
    haddock,
    javadoc,
    latexml,
    mintlify,
    nim,
    nodejs,
    pdoc,
    pldoc,
    rustdoc,
    sphinx,
    texinfo,
    typedoc,
)
from webseek.extract.html.generators.base import GeneratedPage, Generator
from webseek.extract.html.generators.sites import (
    cppreference,
    github_docs,
    jira,
    mediawiki,
    microsoft_learn,
    nginx,
    rfc,
    wordpress,
)

_GENERATORS: list[Generator] = [
    asciidoctor,
    crystal,
    docbook,
    doxygen,
    gi_docgen,
    haddock,
    javadoc,
    latexml,
    mintlify,
    nim,
    nodejs,
    pdoc,
    pldoc,
    rustdoc,
    sphinx,
    texinfo,
    typedoc,
    cppreference,
    github_docs,
    jira,
    mediawiki,
    microsoft_learn,
    nginx,
    rfc,
    wordpress,
]
GENERATORS = {generator.__name__.rpartition(".")[2]: generator for generator in _GENERATORS}


def fix_generated(page: GeneratedPage) -> None:
    """Runs the fixes of each generator that is recognized. A page may have several."""
    for name in [name for name, generator in GENERATORS.items() if generator.recognize(page)]:
        trace.record(trace.Step("recognized", name))
        GENERATORS[name].fix(page)
