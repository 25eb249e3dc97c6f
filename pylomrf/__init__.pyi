from .batching.report import BatchReport as BatchReport
from .batching.run import batch as batch
from .checking.comparison import Comparison as Comparison
from .checking.comparison import compare as compare
from .checking.crosscheck import cross_check as cross_check
from .checking.report import Report as Report
from .checking.report import check as check
from .errors import InputError as InputError
from .errors import PylomrfError as PylomrfError
from .errors import PylomrfWarning as PylomrfWarning
from .errors import TooLargeError as TooLargeError
from .errors import UnsatisfiableError as UnsatisfiableError
from .evidence import Evidence as Evidence
from .explaining.explain import explain as explain
from .explaining.explanation import Explanation as Explanation
from .formats.db import evidence_text as evidence_text
from .grounding.grounder import Rewrites as Rewrites
from .inference.results import Result as Result
from .inference.solve import marginals as marginals
from .inference.solve import most_probable as most_probable
from .learning.learn import Learned as Learned
from .learning.learn import learn as learn
from .model import Model as Model
from .network.core import Network as Network
from .sensing.fitting import Fitted as Fitted
from .sensing.fitting import fit as fit

__version__: str
