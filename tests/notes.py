"""The scan of a three-line note, and ways to damage its lines."""

from PIL import Image, ImageDraw, ImageFilter, ImageFont

LINES = [
    "The tenant shall keep the door in order",
    "and have it serviced every single year",
    "at a cost of no more than 400 dollars.",
]
SIZE = 1400, 1000


def note(damage=None):
    """Return the page, and the boxes of its undamaged words. `damage` maps a line's index to a function below."""
    page, boxes = Image.new("L", SIZE, "white"), []
    font = ImageFont.load_default(48)
    for row, text in enumerate(LINES):
        line = Image.new("L", (SIZE[0], 90), "white")
        ImageDraw.Draw(line).text((80, 15), text, font=font)
        top = 300 + 90 * row
        if damage and row in damage:
            page.paste(damage[row](line), (0, top))
            continue
        page.paste(line, (0, top))
        start = 80
        for word in text.split():
            area = ImageDraw.Draw(page).textbbox((start, top + 15), word, font)
            boxes.append(tuple(edge / side for edge, side in zip(area, SIZE * 2, strict=True)))
            start += font.getlength(word + " ")
    return page, boxes


def blurred(line):
    return line.filter(ImageFilter.GaussianBlur(10))


def faded(line):
    return line.point(lambda shade: 225 + shade * 30 // 255)


def pixelated(line):
    return line.reduce(18).resize(line.size, Image.Resampling.NEAREST)


def blacked_out(line):
    ImageDraw.Draw(line).rectangle((80, 22, 930, 70), "black")
    return line


def scribbled_over(line):
    ImageDraw.Draw(line).line([(x, 25 + x * 37 % 41) for x in range(80, 930, 11)], "black", 5)
    return line


def densely_scribbled_over(line):
    ImageDraw.Draw(line).line([(x, 22 + x * x % 47) for x in range(80, 930, 9)], "black", 4)
    return line


def passed_over(line):
    return line
