"""Times of day and lengths of time. Both are held as seconds."""

import re

from treexml.data.notation import Readings

SECONDS_PER_DAY = 86_400

TIME = re.compile(
    r"(?:(?P<days>-?[0-9]{1,9}) days?,? \+?|(?P<minus>-))?"  # As Python and pandas write them.
    r"(?P<hours>[0-9]{1,6}):(?P<minutes>[0-5][0-9])(?::(?P<seconds>[0-5][0-9](?:[.,][0-9]+)?))?"
    r"(?:\s?(?P<half>[ap])m)?",
    re.IGNORECASE,
)


def read_time(text: str) -> Readings:
    """The reading of ``13:45``, ``1:45:30 PM``, ``36:00:00`` or ``2 days 01:00:00``, or none."""
    if not (match := TIME.fullmatch(text)):
        return {}
    hours = int(match["hours"])
    if match["half"]:
        if not 1 <= hours <= 12:
            return {}
        hours = hours % 12 + (12 if match["half"] in "pP" else 0)
    elif hours > 24 and not match["seconds"]:  # 45:30 is more likely minutes and seconds.
        return {}
    whole = int(match["days"] or 0) * SECONDS_PER_DAY + hours * 3600 + int(match["minutes"]) * 60
    seconds = round(whole + float((match["seconds"] or "0").replace(",", ".")), 9)
    return {None: -seconds if match["minus"] else seconds}


def format_time(seconds: float) -> str:
    """Hours and minutes, and seconds where they are needed."""
    minutes, rest = divmod(round(abs(seconds), 9), 60)
    hours, minutes = divmod(minutes, 60)
    text = f"{'-' if seconds < 0 else ''}{hours:02.0f}:{minutes:02.0f}"
    if rest or hours > 24:
        text += f":{rest:012.9f}".rstrip("0").removesuffix(".")
    return text
