"""Find the text that a box of a fixed size cuts off.

Start with `cut_off.py`, which decides. The other modules are the small part of a browser's layout that it needs:

- `page.py` gives an element's style, and `items.py` joins that to the element.
- `lettering.py` measures text, and `boxes.py` measures margins, padding and sizes.
- `frames.py` finds how wide the box can be for a viewer.
- `layout.py` gives each word a place. It keeps its position in `cursor.py`, and gets columns from `arrangement.py`.
- `offers.py` tells whether the reader can open the rest.

A style's value such as "0 or 9em" changes at a click or on another screen. It parses as no length, and so is unknown.
"""
