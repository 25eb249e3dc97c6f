"""The theories and evidence of Alchemy, Tuffy and pracmln.

Reading gives a Theory with LoMRF's meaning, but with the file's own names. Names change only in writing.
"""

from typing import Literal, get_args

Dialect = Literal["lomrf", "alchemy", "tuffy", "pracmln"]
DIALECTS: tuple[Dialect, ...] = get_args(Dialect)
