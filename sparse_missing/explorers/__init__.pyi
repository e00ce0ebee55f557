from .digits import DigitsExplorer as DigitsExplorer
from .maxent import MaxEntExplorer as MaxEntExplorer
from .recordings import RecordingsExplorer as RecordingsExplorer
from .recovery import RecoveryExplorer as RecoveryExplorer
from .table import TableExplorer as TableExplorer
from .table import explore as explore
