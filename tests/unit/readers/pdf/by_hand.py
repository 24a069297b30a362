"""Write the PDFs that reportlab cannot: those with layers, or with a font that has odd glyphs."""

import pypdfium2

HELVETICA = b"/Type /Font /Subtype /Type1 /BaseFont /Helvetica"


def stream(content, entries=b""):
    return b"<< %s /Length %d >> stream\n%s\nendstream" % (entries, len(content), content)


def write_page(path, content, font=HELVETICA, resources=b"", catalog=b"", objects=()):
    """Write one page whose font is /F. Further objects are numbered from 5."""
    resources += b" /Font << /F << %s >> >>" % font
    all_objects = [
        b"<< /Type /Catalog /Pages 2 0 R %s >>" % catalog,
        b"<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        b"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Contents 4 0 R /Resources << %s >> >>" % resources,
        stream(content),
        *objects,
    ]
    body = b"".join(b"%d 0 obj %s endobj\n" % pair for pair in enumerate(all_objects, 1))
    pypdfium2.PdfDocument(b"%PDF-1.5\n" + body + b"trailer << /Root 1 0 R >>\n%%EOF").save(path)


def write_with_glyph(path, line, glyph, text=None, width=556, font_name=b"Helvetica"):
    """Write a line in which "@" draws the glyph of this name. The font maps that glyph to `text`, if there is one."""
    widths = b" ".join(b"%d" % (width if code == ord("@") else 556) for code in range(256))
    font = HELVETICA.replace(b"Helvetica", font_name)
    font += b" /Encoding << /Differences [64 /%s] >> /FirstChar 0 /LastChar 255 /Widths [%s]" % (glyph, widths)
    objects = []
    if text:
        font += b" /ToUnicode 5 0 R"
        objects.append(stream(b"1 beginbfchar <40> <%s> endbfchar" % text.encode("utf-16-be").hex().encode()))
    write_page(path, b"BT /F 10 Tf 50 700 Td (%s) Tj ET" % line, font, objects=objects)
