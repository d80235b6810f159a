from .battery import GameBattery as GameBattery
from .catalogue import DOMAINS as DOMAINS
from .catalogue import make_game as make_game
from .players import Briefing as Briefing
from .players import Player as Player
from .programs import ProgramGame as ProgramGame
from .programs import sample_programs as sample_programs
from .results import Results as Results
