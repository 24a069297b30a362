"""When a file last got through the document machine. It tells one file's failures from an outage."""

import json

from docweir.ports import Ports

KEY = "state/last-passed"
_FORMAT = 1


def last_passed(ports: Ports) -> float:
    """Return the time, or 0 if no file has got through yet."""
    stored = ports.objects.get(KEY)
    return float(json.loads(stored)["time"]) if stored else 0


def set_last_passed(ports: Ports, time: float) -> None:
    """Store the time at which a file last got through. Sync calls this once for each job, to save writes."""
    ports.objects.put(KEY, json.dumps({"format": _FORMAT, "time": time}).encode())
