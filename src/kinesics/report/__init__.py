"""The report: findings in sentences, and plots. It only shows what the analyses found."""

from kinesics.report.page import findings, render_report, report_figures

__all__ = ["findings", "render_report", "report_figures"]
