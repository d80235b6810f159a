from .agent import AIXI as AIXI
