"""What can go wrong on the bench."""

import numpy as np

PASSING_FAULTS = {
    "no_reply": "A reply is never sent",
    "late_reply": "A reply comes only after the host has given up on it",
    "cut_block": "A reply stops part of the way through",
    "garbled_block": "One bit of a reply is flipped",
    "dropped_connection": "The connection closes",
    "power_cycle": "The instrument restarts with its power-on settings",
    "front_panel": "Someone changes a setting by hand",
}
LASTING_FAULTS = {
    "stuck_relay": "A relay stays closed although the switch reports it open",
    "swapped_leads": "Two patches have each other's leads",
    "open_patch": "A patch's lead is broken",
    "shorted_patch": "A patch is short-circuited",
}
FAULTS = PASSING_FAULTS | LASTING_FAULTS
# These wait for a message that has a reply; the others strike at any message.
REPLY_FAULTS = ("no_reply", "late_reply", "cut_block", "garbled_block")


def corrupt(reply: bytes, fault: str | None, rng: np.random.Generator) -> bytes:
    if fault == "no_reply":
        return b""
    if fault == "cut_block":
        return reply[: rng.integers(1, len(reply))]
    if fault == "garbled_block":
        garbled = bytearray(reply)
        garbled[rng.integers(len(reply))] ^= 1 << int(rng.integers(8))
        return bytes(garbled)
    return reply
