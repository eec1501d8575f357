"""The results of Rodamilans (2009): as published, as replayed, and as corrected."""

from agsa.analysis.grid.published.agsa_2009.judge import CLAIMS as CLAIMS
from agsa.analysis.grid.published.agsa_2009.judge import add_tables as add_tables
