import io
import pickle

import pytest

from docweir import readers
from docweir.errors import Hold
from docweir.model import hidden
from docweir.readers import isolation


def run_in_this_process(reader, path, _seconds, *arguments):
    """Does what the child process does. Coverage would not see the readers there."""
    with hidden.reading():
        reply = pickle.loads(pickle.dumps(isolation._attempt(reader, hidden.current_choice(), [path, *arguments])))
    if isinstance(reply, Exception):
        raise reply
    return reply


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Reads text, bytes, or a document that can save itself, under a file name."""
    monkeypatch.setattr(isolation, "run", run_in_this_process)

    def read(name, content):
        if hasattr(content, "save"):
            content.save(saved := io.BytesIO())
            content = saved.getvalue()
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return readers.read(path, name)

    return read


@pytest.fixture
def held(read):
    def held(name, content):
        with pytest.raises(Hold) as caught:
            read(name, content)
        assert caught.value.repair
        return caught.value

    return held
