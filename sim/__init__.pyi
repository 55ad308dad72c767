from .specimen import DEBOND_ORIGIN_M as DEBOND_ORIGIN_M
from .specimen import PAPER_LOADS_KN as PAPER_LOADS_KN
from .specimen import PAPER_POSITIONS_M as PAPER_POSITIONS_M
from .specimen import SPECIMEN_LENGTH_M as SPECIMEN_LENGTH_M
from .specimen import FrpBeam as FrpBeam
