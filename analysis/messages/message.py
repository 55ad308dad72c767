"""One piece of news, and the letter that carries one or sums up many."""

import re
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

_MOST_IN_FULL = 8
_LATE_AFTER_S = 120


@dataclass(frozen=True)
class Message:
    # The same for the same news after a resume, so that it is sent once.
    key: str
    # Loadstep's own words alone: some services read markup in a title, and Apprise escapes only the body.
    heading: str
    text: str
    # It goes ahead of a flood. Only for what happens once or twice in a run.
    is_urgent: bool = False


@dataclass(frozen=True)
class RunLabel:
    """The run that messages speak of."""

    run_id: str
    name: str
    simulated: bool


def letter(run: RunLabel, messages: Sequence[Message], posted_s: float) -> tuple[str, str]:
    """A title and a body. `posted_s` is when the oldest message was ready, since 1970."""
    if len(messages) == 1:
        heading, paragraphs = messages[0].heading, [messages[0].text]
    else:
        heading, paragraphs = _summed_up(messages)
    if time.time() - posted_s > _LATE_AFTER_S:
        paragraphs.append(f"Delayed since {local_time(posted_s)}.")
    body = "\n\n".join([run.name, *paragraphs]).encode(errors="replace").decode()
    # Chat services would call up whoever "@everyone" names.
    return f"{'SIMULATED ' * run.simulated}Loadstep: {heading}", re.sub(r"@(?=\S)", "@\u200b", body)


def local_time(time_s: float) -> str:
    return time.strftime("%H:%M %Z on %a %d %b", time.localtime(time_s))


def _summed_up(messages: Sequence[Message]) -> tuple[str, list[str]]:
    """In full: the urgent ones, the newest of each kind, and then the newest of the rest."""
    newest = {message.heading: message for message in messages}
    ranked = sorted(messages, key=lambda m: (m.is_urgent, newest[m.heading] is m))[::-1]
    in_full = set(ranked[:_MOST_IN_FULL])
    paragraphs = [f"{message.heading}. {message.text}" for message in messages if message in in_full]
    if rest := Counter(message.heading for message in messages if message not in in_full):
        counts = ", ".join(f"{heading} ({count})" for heading, count in rest.items())
        paragraphs.append(f"Also: {counts}.")
    return f"{ranked[0].heading}, and {len(messages) - 1} more", paragraphs
