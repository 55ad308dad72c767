"""Behaviours that no source confirms. Each can be switched to its other plausible form."""

QUIRKS = {
    "rejects_out_of_range": "A number out of range is refused with an error, instead of clamped",
    "ends_cannot_cross": "A start above the stop is held at the stop, instead of dragging it along",
    "no_speed_option": "The E4990A takes 27 ms longer for each point, as the models without option 001 may",
    "unsigned_integers": "Integers are answered as 1 instead of +1",
    "flags_as_words": "Switches are answered as ON and OFF instead of 1 and 0",
    "crlf_replies": "The switch ends its replies with CR LF, as on RS-232",
    "newer_names": "The E4990A says Keysight, and the switch is a DAQ970A",
    "one_connection": "A LAN instrument serves one connection at a time",
    "reply_outlives_connection": "A reply that was never collected goes to the next connection",
    "power_cycle_drops_compensation": "Fixture compensation is off after a power cycle",
    "power_cycle_keeps_relays": "The switch's relays stay as they were through a power cycle",
    "displays_on_separate_lines": "The 4192A puts CR LF between its displays instead of a comma",
    "narrow_replies": "The 4192A sends its numbers without leading zeros",
    "volts_as_y": "The 4192A marks volts with Y instead of V",
    "entry_leaves_display": "Entering a number on the 4192A does not put it on display C",
    "plausible_overflow": "The 4192A sends an ordinary number with its overflow status",
    "no_eoi": "The 4192A neither sends nor heeds EOI",
    "patient_adapter": "The Prologix adapter waits for a reply beyond its read timeout",
    "old_adapter": "The Prologix adapter does not know ++savecfg",
}
