"""The report: findings in sentences, and plots. It only shows what the analyses found."""

from kinesics.report.page import render_report
from kinesics.report.sentences import findings

__all__ = ["findings", "render_report"]
