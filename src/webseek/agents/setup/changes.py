"""Computes new file contents from edits and the receipt, and writes them."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from webseek.agents.base import Agent
from webseek.agents.edits import Edit, File, OwnedTable
from webseek.agents.setup.receipt import BACKUPS_NAME, Receipt, Record
from webseek.agents.setup.undo import Editor
from webseek.core.errors import ConfigError
from webseek.formats.document import Document
from webseek.system import files, paths


class Change(Struct):
    """A planned change to one file. `old` or `new` is None where the file does not exist."""

    record: Record
    old: str | None
    new: str | None
    summary: list[str]  # lines to show the user
    keep_record: bool  # whether the receipt has the record afterwards
    executable: bool = False
    backup: Path | None = None  # where `old` is saved first, since it may hold the user's edits

    @property
    def path(self) -> Path:
        return Path(self.record.path)

    @property
    def needed(self) -> bool:
        return self.new != self.old


def plan_install(agent: Agent, edits: Sequence[Edit], receipt: Receipt) -> list[Change]:
    """The changes that apply `edits`, and that remove what an earlier setup put in a place no longer used."""
    known = {Path(each.path): each for each in receipt.of(agent)}
    changes = []
    for path in dict.fromkeys(edit.path for edit in edits):
        old = files.read_text(path)
        record = known.pop(path, None) or Record(agent.name, str(agent.folder), str(path))
        changes.append(_install(record, old, [edit for edit in edits if edit.path == path]))
    # The remaining records are accepted offers, which are kept, or files and entries whose location has changed.
    outdated = [each for each in known.values() if each.signature is not None or (edits and _is_unmodified_entry(each))]
    return changes + [plan_removal(record) for record in outdated]


def plan_removal(record: Record) -> Change:
    """The change that undoes `record`."""
    old = files.read_text(Path(record.path))
    if old is None or (record.signature and record.signature not in old):
        return Change(record, old, old, [], keep_record=False)
    if record.signature is not None:
        step = "delete" if record.former is None else "restore"
        return _with_backup(Change(record, old, record.former, [step], keep_record=False), record.digest)
    editor = Editor(Document(Path(record.path), old), record.undo_log)
    editor.undo()
    new = None if record.created and not editor.document.text.strip() else editor.document.text
    return Change(record, old, new, editor.summary or ["tidy up"], keep_record=False)


def recover_records(agent: Agent, edits: Iterable[Edit]) -> list[Record]:
    """Records rebuilt from files that are clearly ours, for use when the receipt is lost."""
    records = []
    for edit in edits:
        record = Record(agent.name, str(agent.folder), str(edit.path))
        if isinstance(edit, File):
            records.append(replace(record, signature=edit.signature, digest=_digest(edit.text)))
        elif isinstance(edit, OwnedTable):
            editor = Editor(Document.read(edit.path), [])
            editor.claim(edit)
            records.append(replace(record, undo_log=editor.undo_log))
    return records


def apply(changes: Sequence[Change], receipt: Receipt) -> None:
    """Write the changes. A file is recorded before it is written, and its record is dropped only after restoring."""
    before = list(receipt.records)
    for change in changes:
        if change.keep_record and change.record not in receipt.records:
            receipt.records = [*_other_records(receipt, change.record), change.record]
        if change.new is not None:
            missing = (folder for folder in change.path.parents if not os.path.lexists(folder))
            receipt.folders += [str(folder) for folder in missing if str(folder) not in receipt.folders]
    if receipt.records != before:
        receipt.save()
    for change in changes:
        # Two records may name one file through a link, so each removal is planned again from the current text.
        now = change if change.keep_record else plan_removal(change.record)
        if now.needed:
            _write(now)
        if not change.keep_record:
            receipt.records = _other_records(receipt, change.record)
            _prune(change, receipt)
    if not all(change.keep_record for change in changes):
        receipt.save()


def _install(record: Record, old: str | None, edits: list[Edit]) -> Change:
    if isinstance(file := edits[0], File):
        return _install_file(record, old, file)
    editor = Editor(Document(Path(record.path), old or ""), [] if old is None else record.undo_log)
    for edit in edits:
        assert not isinstance(edit, File)
        editor.apply(edit)
    record = replace(record, undo_log=editor.undo_log, created=record.created or old is None)
    return Change(record, old, editor.document.text, editor.summary, keep_record=bool(editor.undo_log))


def _install_file(record: Record, old: str | None, file: File) -> Change:
    is_original = old is not None and file.signature not in old and record.former in (None, old)
    former = old if is_original else record.former
    written = replace(record, signature=file.signature, former=former, digest=_digest(file.text))
    step = "replace, keeping the original" if is_original else "write" if old is None else "update"
    change = Change(written, old, file.text, [step], keep_record=True, executable=file.executable)
    return change if is_original else _with_backup(change, record.digest)


def _with_backup(change: Change, written: str) -> Change:
    """`change` with a backup, unless the file is as setup wrote it. `written` is that text's digest, if it is known."""
    if change.old is None or (digest := _digest(change.old)) in (written, _digest(change.new or "")):
        return change
    backup = paths.home() / BACKUPS_NAME / f"{change.record.agent}-{digest[:8]}-{change.path.name}"
    why = "since it was edited" if written else "in case it was edited"
    return replace(
        change, backup=backup, summary=[f"{step}; {why}, a copy goes to {backup}" for step in change.summary]
    )


def _digest(text: str) -> str:
    """Line endings do not count, since git and editors change them by themselves."""
    return hashlib.sha256(text.replace("\r\n", "\n").encode()).hexdigest()[:16]


def _is_unmodified_entry(record: Record) -> bool:
    return Editor(Document.read(Path(record.path)), record.undo_log).has_untouched_entry


def _other_records(receipt: Receipt, record: Record) -> list[Record]:
    return [each for each in receipt.records if (each.folder, each.path) != (record.folder, record.path)]


def _write(change: Change) -> None:
    if change.backup and change.old is not None:
        files.write_text(change.backup, change.old, 0o600)
    if change.new is not None:
        files.write_text(change.path, change.new, 0o755 if change.executable and change.old is None else None)
        return
    try:
        (change.path.resolve() if change.record.created else change.path).unlink()
    except OSError as error:
        raise ConfigError(f"{change.path} cannot be deleted: {error.strerror}. Check its folder.") from None


def _prune(change: Change, receipt: Receipt) -> None:
    """Remove the file's empty parent directories, as far as webseek created them."""
    depth = len(Path(change.record.folder).parts)
    with suppress(OSError):
        for folder in change.path.parents:
            if str(folder) not in receipt.folders and "webseek" not in folder.parts[depth:]:
                break
            folder.rmdir()
            receipt.folders = [each for each in receipt.folders if each != str(folder)]
