"""PDFs that are made to exhaust a parser."""

import zlib

_FONT = "/Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>"


def _stream(content, entries=""):
    packed = zlib.compress(content.encode())
    return f"<<{entries}/Filter/FlateDecode/Length {len(packed)}>>stream\n".encode() + packed + b"\nendstream"


def _text(words):
    return f"BT /F1 12 Tf 20 100 Td ({words}) Tj ET\n"


def _file(contents, resources="", extra=()):
    """`extra` objects are numbered from 3."""
    first = 3 + len(extra)
    kids = " ".join(f"{first + 2 * n} 0 R" for n in range(len(contents)))
    objects = [b"<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(contents)}>>".encode(), *extra]
    for content in contents:
        page = f"/Parent 2 0 R/MediaBox[0 0 400 200]/Contents {len(objects) + 2} 0 R/Resources<<{_FONT}{resources}>>"
        objects += [f"<</Type/Page{page}>>".encode(), _stream(content)]
    body = b"".join(b"%d 0 obj%s endobj\n" % numbered for numbered in enumerate(objects, 1))
    return b"%PDF-1.4\n" + body + b"trailer<</Root 1 0 R>>\n%%EOF"


def nested_forms(depth=8, uses=10):
    """2 KB that draw `uses ** depth` times."""
    forms = []
    for level in range(depth):
        inner = f"/XObject<</X {level + 4} 0 R>>" if level < depth - 1 else _FONT
        content = "/X Do\n" * uses if level < depth - 1 else _text("deep")
        forms.append(_stream(content, f"/Subtype/Form/BBox[0 0 400 200]/Resources<<{inner}>>"))
    return _file(["/X Do\n" * uses], "/XObject<</X 3 0 R>>", forms)


def text_runs(count=300_000):
    """One page that takes minutes."""
    return _file(["".join(f"BT /F1 1 Tf {400 - n % 397} {n % 199} Td (r{n}) Tj ET\n" for n in range(count))])
