from .aixi import AIXI as AIXI
from .eliza import Eliza as Eliza
from .endpoint import ChatEndpoint as ChatEndpoint
from .parry import Parry as Parry
