class InstrumentError(Exception):
    """An instrument could not be reached, or its reply cannot be trusted. The text says what to do next."""
