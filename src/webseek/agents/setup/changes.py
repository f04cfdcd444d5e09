"""From edits and the receipt to new file contents, and from there to the disk."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from webseek.agents.base import Agent
from webseek.agents.edits import Edit, File, OwnedTable
from webseek.agents.setup.receipt import Receipt, Record
from webseek.agents.setup.undo import Editor
from webseek.core.errors import ConfigError
from webseek.formats.document import Document
from webseek.system import files


class Change(Struct):
    """What becomes of one file. A text of None is no file."""

    record: Record
    old: str | None
    new: str | None
    summary: list[str]  # for a person
    stays: bool  # whether the record does
    executable: bool = False

    @property
    def path(self) -> Path:
        return Path(self.record.path)

    @property
    def needed(self) -> bool:
        return self.new != self.old


def installing(agent: Agent, edits: Sequence[Edit], receipt: Receipt) -> list[Change]:
    known = {Path(each.path): each for each in receipt.of(agent)}
    changes = []
    for path in dict.fromkeys(edit.path for edit in edits):
        old = files.read_text(path)
        record = known.pop(path, None) or Record(agent.name, str(agent.folder), str(path))
        changes.append(_install(record, old, [edit for edit in edits if edit.path == path]))
    # What is left is an accepted offer, which stays, or a file or an entry that now belongs elsewhere.
    outdated = [each for each in known.values() if each.signature is not None or (edits and _is_bare_entry(each))]
    return changes + [removing(record) for record in outdated]


def removing(record: Record) -> Change:
    old = files.read_text(Path(record.path))
    if old is None or (record.signature and record.signature not in old):
        return Change(record, old, old, [], stays=False)
    if record.signature is not None:
        return Change(record, old, record.former, ["delete" if record.former is None else "restore"], stays=False)
    editor = Editor(Document(Path(record.path), old), record.undo_log)
    editor.undo()
    new = None if record.created and not editor.document.text.strip() else editor.document.text
    return Change(record, old, new, editor.summary or ["tidy up"], stays=False)


def recognised(agent: Agent, edits: Iterable[Edit]) -> list[Record]:
    """Records of what is plainly ours, for when the receipt is lost."""
    records = []
    for edit in edits:
        record = Record(agent.name, str(agent.folder), str(edit.path))
        if isinstance(edit, File):
            records.append(replace(record, signature=edit.signature))
        elif isinstance(edit, OwnedTable):
            editor = Editor(Document.read(edit.path), [])
            editor.claim(edit)
            records.append(replace(record, undo_log=editor.undo_log))
    return records


def carry_out(changes: Sequence[Change], receipt: Receipt) -> None:
    """Each file is on the receipt before it is written, and leaves it only once it is restored."""
    before = list(receipt.records)
    for change in changes:
        if change.stays and change.record not in receipt.records:
            receipt.records = [*_others(receipt, change.record), change.record]
        if change.new is not None:
            missing = (folder for folder in change.path.parents if not os.path.lexists(folder))
            receipt.folders += [str(folder) for folder in missing if str(folder) not in receipt.folders]
    if receipt.records != before:
        receipt.save()
    for change in changes:
        # Through a link, two records may be of one file, so a removal starts from what the last one left.
        now = change if change.stays else removing(change.record)
        if now.needed:
            _write(now)
        if not change.stays:
            receipt.records = _others(receipt, change.record)
            _prune(change, receipt)
    if not all(change.stays for change in changes):
        receipt.save()


def _install(record: Record, old: str | None, edits: list[Edit]) -> Change:
    if isinstance(file := edits[0], File):
        theirs = old is not None and file.signature not in old
        record = replace(record, signature=file.signature, former=old if theirs else record.former)
        step = "replace, keeping the original" if theirs else "write" if old is None else "update"
        return Change(record, old, file.text, [step], stays=True, executable=file.executable)
    editor = Editor(Document(Path(record.path), old or ""), [] if old is None else record.undo_log)
    for edit in edits:
        assert not isinstance(edit, File)
        editor.apply(edit)
    record = replace(record, undo_log=editor.undo_log, created=record.created or old is None)
    return Change(record, old, editor.document.text, editor.summary, stays=bool(editor.undo_log))


def _is_bare_entry(record: Record) -> bool:
    return Editor(Document.read(Path(record.path)), record.undo_log).has_untouched_entry


def _others(receipt: Receipt, record: Record) -> list[Record]:
    return [each for each in receipt.records if (each.folder, each.path) != (record.folder, record.path)]


def _write(change: Change) -> None:
    if change.new is not None:
        files.write_text(change.path, change.new, 0o755 if change.executable and change.old is None else None)
        return
    try:
        (change.path.resolve() if change.record.created else change.path).unlink()
    except OSError as error:
        raise ConfigError(f"{change.path} cannot be deleted: {error.strerror}. Check its folder.") from None


def _prune(change: Change, receipt: Receipt) -> None:
    """Remove the folders above a file that are ours, as far as they are empty."""
    depth = len(Path(change.record.folder).parts)
    with suppress(OSError):
        for folder in change.path.parents:
            if str(folder) not in receipt.folders and "webseek" not in folder.parts[depth:]:
                break
            folder.rmdir()
            receipt.folders = [each for each in receipt.folders if each != str(folder)]
