"""The text of a PDF."""

import threading
from contextlib import closing

import pypdfium2  # type: ignore[import-untyped]

from webseek.core.errors import ReadError
from webseek.core.limits import MAX_PAGE_BYTES
from webseek.reading.markdown import Document

MAX_PDF_PAGES = 2_000

_PDFIUM = threading.Lock()  # PDFium is not thread-safe, even across documents


def read_pdf(body: bytes) -> Document:
    """The text of each page, under a heading that gives its number."""
    try:
        with _PDFIUM, closing(pypdfium2.PdfDocument(body)) as pdf:
            return Document(pdf.get_metadata_value("Title"), _text(pdf))
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise ReadError("The PDF is encrypted. Use a copy that needs no password.") from None
        raise ReadError("The PDF is damaged or cut short. Try another copy.") from None
    except UnicodeError:
        raise ReadError("The PDF is damaged or cut short. Try another copy.") from None


def _text(pdf: pypdfium2.PdfDocument) -> str:
    if len(pdf) > MAX_PDF_PAGES:
        raise ReadError(f"The PDF has over {MAX_PDF_PAGES:,} pages. Split it, or look for an HTML version.")
    parts, size = [], 0
    for index in range(len(pdf)):
        # Closed here, under the lock, and not by the garbage collector on some other thread.
        with closing(pdf[index]) as page, closing(page.get_textpage()) as layer:
            text = layer.get_text_bounded().strip()
        if (size := size + len(text)) > MAX_PAGE_BYTES:
            raise ReadError(f"The PDF holds over {MAX_PAGE_BYTES >> 20} MiB of text. Split it.")
        if text:
            parts.append(f"## Page {index + 1}\n\n{text}")
    if not parts:
        raise ReadError("The PDF has no text, only images. Run it through OCR first.")
    return "\n\n".join(parts)
