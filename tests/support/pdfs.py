"""Small PDFs, written by hand."""

FONTS = "/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>/M<</Type/Font/Subtype/Type1/BaseFont/Courier>>>>"


def line(text, y, x=72, size=10, font="F"):
    escaped = text.replace("(", "\\(").replace(")", "\\)")
    return f"BT /{font} {size} Tf {x} {y} Td ({escaped}) Tj ET\n"


def lines(*texts, y=700, **options):
    return "".join(line(text, y - 12 * at, **options) for at, text in enumerate(texts))


def unicode_pdf(*texts):
    """A page with a line for each text, in a font whose codes map to the texts' characters."""
    codes = {char: 65 + at for at, char in enumerate(dict.fromkeys("".join(texts)))}
    pairs = " ".join(f"<{code:02x}> <{ord(char):04x}>" for char, code in codes.items())
    cmap = f"begincmap 1 begincodespacerange <00> <ff> endcodespacerange {len(codes)} beginbfchar {pairs} endbfchar"
    stream = lines(*("".join(f"\\{codes[char]:03o}" for char in text) for text in texts), font="M")
    mapping = f"99 0 obj<</Length {len(cmap)}>>stream\n{cmap}\nendstream endobj\ntrailer"
    return pdf(stream).replace(b"/Courier", b"/Courier/ToUnicode 99 0 R").replace(b"trailer", mapping.encode())


def pdf(*pages, title="", outline=(), trailer=""):
    """`pages` are content streams. `outline` has a (title, page index) for each bookmark."""
    first, marks = 5, 5 + 2 * len(pages)
    kids = " ".join(f"{first + 2 * at} 0 R" for at in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R/Outlines 4 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        f"<</Title({title})>>",
        f"<</First {marks} 0 R>>" if outline else "<<>>",
    ]
    for at, stream in enumerate(pages):
        page = (
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents {first + 2 * at + 1} 0 R/Resources<<{FONTS}>>>>"
        )
        objects += [page, f"<</Length {len(stream)}>>stream\n{stream}\nendstream "]
    for at, (name, index) in enumerate(outline, 1):
        following = f"/Next {marks + at} 0 R" if at < len(outline) else ""
        objects.append(f"<</Title({name})/Dest[{first + 2 * index} 0 R/Fit]{following}>>")
    body = "".join(f"{number} 0 obj{each}endobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R/Info 3 0 R{trailer}>>\n%%EOF".encode()
