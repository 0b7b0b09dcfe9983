"""A session's time zone as Python's."""

import datetime
import re

# Java's three-letter names that the zone database lacks.
_SHORT_ZONES = {
    "BST": "Asia/Dhaka",
    "CST": "America/Chicago",
    "CTT": "Asia/Shanghai",
    "ECT": "Europe/Paris",
    "IST": "Asia/Kolkata",
    "JST": "Asia/Tokyo",
    "PST": "America/Los_Angeles",
}


def time_zone(name: str) -> datetime.tzinfo:
    """The zone of a session's setting: a region, or an offset such as `+08:00` or `GMT-5`."""
    if name in ("UTC", "Z", "GMT", "UT", "Etc/UTC"):
        return datetime.UTC
    if offset := re.fullmatch(r"(?:UTC|GMT|UT)?([+-])(\d\d?):?(\d\d)?:?(\d\d)?", name):
        hours, minutes, seconds = (int(part or 0) for part in offset.groups()[1:])
        shift = datetime.timedelta(hours=hours, minutes=minutes, seconds=seconds)
        return datetime.timezone(-shift if offset[1] == "-" else shift)
    import zoneinfo

    return zoneinfo.ZoneInfo(_SHORT_ZONES.get(name, name))
