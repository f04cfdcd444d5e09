"""The ways in which editors and shells save one text."""

SAVED = {
    "LF": str.encode,
    "BOM CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),  # Windows PowerShell's >
}
