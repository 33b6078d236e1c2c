"""A run's results on disk, their figures by each publisher's rule, and comparisons of runs."""

from longwatch.replay._scoring.accuracy import wilson
from longwatch.replay._scoring.charts import COLOURS, line_chart
from longwatch.replay._scoring.command import score
from longwatch.replay._scoring.comparison import compare_runs
from longwatch.replay._scoring.judge import Judge
from longwatch.replay._scoring.report import write_report
from longwatch.replay._scoring.results import Header, Result, ResultsFile, began_without_journal
from longwatch.replay._scoring.summary import print_score
from longwatch.replay._scoring.tables import print_comparison, write_comparison
from longwatch.replay._scoring.timing import checked_limits
