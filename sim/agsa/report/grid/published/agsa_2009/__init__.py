"""The report on Rodamilans (2009): its findings, and its figures under their original numbers."""

from agsa.report.grid.published.agsa_2009.page import sections as sections
