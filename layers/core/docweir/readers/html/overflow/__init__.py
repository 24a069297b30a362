"""Find the text that lies where nobody can see it: beyond the edge of its box, or just off the page.

`cut_off.py` and `off_page.py` decide. The other modules are the small part of a browser's layout that they need.
"""
