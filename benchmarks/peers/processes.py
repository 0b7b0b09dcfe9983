"""The memory of a process and its descendants, as Linux reports it."""

from pathlib import Path


def family_bytes(root: int, figure: str) -> int:
    """Adds up `VmRSS` (resident now) or `VmHWM` (the peak). Shared pages count for each process."""
    statuses = {}
    for path in Path("/proc").glob("[0-9]*/status"):
        try:
            lines = path.read_text(errors="replace").splitlines()
        except OSError:
            continue
        statuses[int(path.parent.name)] = dict(line.partition(":")[::2] for line in lines)
    family = [root] if root in statuses else []
    for member in family:
        family += [pid for pid, status in statuses.items() if int(status["PPid"]) == member]
    return 1024 * sum(int(statuses[pid].get(figure, "0").split()[0]) for pid in family)
