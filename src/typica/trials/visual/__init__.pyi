from .detector import Detector as Detector
from .questions import Question as Question
from .questions import Turn as Turn
from .scenes import Scene as Scene
from .scenes import read_scenes as read_scenes
from .systems import BlindGuesser as BlindGuesser
from .systems import VisionModel as VisionModel
from .trial import VisualTuringTest as VisualTuringTest
