"""Where things are in the arrays that the kernels share. Model files hold arrays in this layout.

Numba's cache does not see edits here, so touch `tracking.py` after any.
"""

from typing import Final

WINDOWS: Final = (1, 4, 16, 64, 256)
"""Rows in each trailing mean of a signal."""
REFERENCE_LENGTH: Final = 16
"""A change is measured against a reference that is so many times slower than its mean."""
UNREST_WINDOWS: Final = (16, 64)
MOST_LAGS: Final = 24
MOST_TERMS: Final = 4
"""A relation has one channel and up to three partners."""
QUIET_ROWS: Final = 10
"""An incident is over after so many rows without a flag."""
USUAL: Final = 3.0
"""So many scales either side of a feature's centre are its usual range."""
HUGE: Final = 1e100

# The features of a signal. LEVEL, CHANGE and UNREST each start a run, one for each window.
LEVEL, CHANGE, JUMP, UNREST, STUCK, SILENT, FEATURES = 0, 5, 9, 10, 12, 13, 14

# A row of traits, which is what was learned of one signal.
TREND, WANDER, MEAN_STEP, MEAN_SURPRISE, LAGS, DEPTH, PERIOD, BINS, FIRST_BIN, IDLE = range(10)
CENTRE = 10
ABOVE = CENTRE + FEATURES
BELOW = ABOVE + FEATURES
CHANNELS = BELOW + FEATURES
WEIGHTS = CHANNELS + MOST_TERMS
ECHOES = WEIGHTS + MOST_TERMS
TRAITS = ECHOES + MOST_LAGS

# A row of memory, which is what is kept of one signal's past.
WAITED, LAST_READING, REPEATS, EMPTIES, PREVIOUS, BEFORE_JUMP, STEPS_KNOWN = range(7)
SIDE, CALM_LEVEL, ADAPTED, UNREST_COUNT, JUMPED = range(7, 12)
MEAN = 12
COUNT = MEAN + len(WINDOWS)
REFERENCE = COUNT + len(WINDOWS)
SLACK = REFERENCE + len(WINDOWS)
UNREST_MEAN = SLACK + len(WINDOWS)
PAST_STEPS = UNREST_MEAN + len(UNREST_WINDOWS)
MEMORY = PAST_STEPS + MOST_LAGS

# A row of a group's settings, then its running state.
FIRST_SIGNAL, END_SIGNAL, STEP, SPAN, END_TIME, MARGIN, THRESHOLD, ADAPT_RATE, DATED = range(9)
LAST_TIME, AGE, QUIET, OPENING, CURRENT_INCIDENT, INCIDENT_COUNT, GROUP_FIELDS = range(9, 16)

# A row of input; the channels' values follow.
TIME, CLOCK_SHIFT, GROUP, FAULT, VALUES = range(5)

# A row of results.
STRANGENESS, INCIDENT, SIGNAL, FEATURE, OBSERVED, EXPECTED, ALLOWED = range(7)
SECOND, THIRD, ROW_AGE, RESULTS = range(7, 11)
