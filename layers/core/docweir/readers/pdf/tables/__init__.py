"""Find a page's tables and read their cells: in a grid, between drawn lines, or by alignment alone.

In this package, a "rule" is a drawn line, and a "wall" is a vertical one. `across` has the horizontal rules, and `down`
the vertical ones. A "gutter" is the empty strip between two columns, a "band" is the area between two horizontal rules,
and a "figure" is a number.
"""
