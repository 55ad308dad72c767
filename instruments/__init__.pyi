from .errors import InstrumentError as InstrumentError
