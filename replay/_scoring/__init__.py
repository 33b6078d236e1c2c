"""A run's results on disk, their figures by each publisher's rule, and the page that compares runs."""

from longwatch.replay._scoring.accuracy import wilson
from longwatch.replay._scoring.charts import line_chart
from longwatch.replay._scoring.judge import Judge
from longwatch.replay._scoring.report import write_report
from longwatch.replay._scoring.results import Header, Result, ResultsFile, began_without_journal
from longwatch.replay._scoring.score import score_files
from longwatch.replay._scoring.summary import print_score
from longwatch.replay._scoring.timing import checked_limits
