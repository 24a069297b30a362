"""Changes the index with no blank search: builds a standby index, switches to it, and drops the old one.

`commands.py` has what a user asks for, and `feeding.py` the step that does the work. `model/indexes.py` has the state.
"""
