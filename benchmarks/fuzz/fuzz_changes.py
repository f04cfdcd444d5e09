"""What a change report parses: a project's JavaScript, and changelogs."""

from webseek.corpora.packages.changes.node_source import read_node
from webseek.corpora.packages.changes.release_notes import Severity, Span, guide_notes, notes_in

SCRIPT = [
    *"()[]{}<>.,:;=`'\"/\n ",
    "${",
    "import ",
    "export ",
    " from ",
    "'pot'",
    "require(",
    "class ",
    " extends ",
    "a",
    "this",
]
NOTES = [
    "\n",
    "\n- ",
    "\n  * ",
    "\n## ",
    "breaking:",
    "Removed ",
    " (#12)",
    " by @a",
    "`a`",
    "[a](b)",
    "2.0",
    "Upgrading ",
    " ",
]


def project_script(chance):
    """A use at the top of a file is found whatever follows it."""
    source = read_node(f"import {{ stir }} from 'pot';\nstir(1);\n{chance.jumble(SCRIPT)}", ["pot"], {})
    assert any(step.call and step.line == 2 for each in source.references for step in each.steps), "a use is lost"


def release_notes(chance):
    """A breaking change is found whatever follows it."""
    text = f"### Breaking\n\n- The lid is gone.\n\n### Other\n\n{chance.jumble(NOTES)}"
    assert notes_in(text, "2.0")[0] == ("2.0", "The lid is gone.", Severity.BREAKING), "a note is lost"
    guide_notes(text, Span("python", "1.0", "2.0"), is_whole=True)


TARGETS = {"project-scripts": project_script, "release-notes": release_notes}
