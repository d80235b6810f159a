from .games import GameBattery as GameBattery
from .imitation import ImitationGame as ImitationGame
from .transcripts import TranscriptTest as TranscriptTest
from .visual import VisualTuringTest as VisualTuringTest
