from .numerical_beam import BEAM_STATES as BEAM_STATES
from .numerical_beam import TABLE_ELEMENTS as TABLE_ELEMENTS
from .numerical_beam import TEXT_ELEMENTS as TEXT_ELEMENTS
from .numerical_beam import NumericalBeam as NumericalBeam
