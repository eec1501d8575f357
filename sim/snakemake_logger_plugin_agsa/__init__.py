"""Snakemake's `--logger agsa`: a line for each finished job, and a failed job's own message."""

import contextlib
import logging
import shutil
import sys
import threading
import time
from pathlib import Path
from typing import Any

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

# Snakemake's routine remarks. Its own log, in .snakemake/log, keeps them.
_ROUTINE = (
    "Activating conda",
    "Assuming unrestricted",
    "Building DAG",
    "Complete log",
    "Conda environments: ignored",
    "Exiting because a job execution failed",
    "host:",
    "Removing output files of failed job",
    "Removing temporary output",
    "Select jobs",
    "Shutting down",
    "Using shell",
    "WorkflowError:\nAt least one job did not complete",
)
_LONGEST_SILENCE_S = 30
_FULL_DISK = ("No space left on device", "Disk quota exceeded", "File too large")
_STACK = "(most recent call first)"  # as the watchdog's timer prints it


class LogHandler(LogHandlerBase):
    writes_to_stream = True
    writes_to_file = False
    has_filter = True
    has_formatter = False
    needs_rulegraph = False

    def __post_init__(self) -> None:
        self.running: dict[int, tuple[str, float]] = {}  # a job's message and start
        self.failed: set[int] = set()
        self.done, self.total = 0, 0
        self.last_line_at = time.monotonic()
        self.on_terminal = sys.stderr.isatty() and not self.common_settings.dryrun
        logging.raiseExceptions = False  # on a full disk, each line would print a traceback
        self.closing = threading.Event()
        threading.Thread(target=self._keep_informed, daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        fields, event = vars(record), getattr(record, "event", None)
        shown_command = event == LogEvent.SHELLCMD and self.common_settings.printshellcmds
        if self.common_settings.verbose or shown_command:
            self._print(self.format(record))
        elif event == LogEvent.RUN_INFO:
            self.total = fields.get("stats", {}).get("total", 1) - 1  # less the target itself
            if self.common_settings.dryrun and not self.running:
                self._print(record.getMessage())
        elif event == LogEvent.JOB_INFO:
            self._start(fields["jobid"], fields["rule_msg"], fields["rule_name"])
        elif event == LogEvent.JOB_FINISHED:
            self._finish(fields["job_id"])
        elif event == LogEvent.JOB_ERROR:
            self._fail(fields)
        elif event == LogEvent.GROUP_ERROR:
            for job in fields["job_error_info"]:
                self._fail(job)
        elif event in (None, LogEvent.ERROR) and not _is_routine(record):
            self._print(record.getMessage())

    def close(self) -> None:
        self.closing.set()
        self.running.clear()
        self._print(None)
        super().close()

    def _keep_informed(self) -> None:
        while not self.closing.wait(1):
            with self.lock or contextlib.nullcontext():
                silent = time.monotonic() - self.last_line_at > _LONGEST_SILENCE_S
                due = silent and not (self.on_terminal or self.common_settings.quiet)
                self._print(self._status() if due else None)

    def _status(self) -> str:
        now = time.monotonic()
        jobs = [f"{text} ({now - start:.0f} s)" for text, start in self.running.values() if text]
        more = f"; and {len(jobs) - 2} more" if len(jobs) > 2 else ""
        return f"[ ...] {'; '.join(jobs[:2])}{more}" if jobs else ""

    def _start(self, job: int, message: str | None, rule: str) -> None:
        self.running[job] = message or "", time.monotonic()
        self._print(f"Would run {message}" if message and self.common_settings.dryrun else None)

    def _finish(self, job: int) -> None:
        self.done += 1
        message, start = self.running.pop(job, ("", 0))
        shown = message and not self.common_settings.quiet
        share = f"[{self.done / max(self.total, self.done):4.0%}]"
        seconds = time.monotonic() - start
        taken = f" ({seconds:.0f} s)" if seconds >= 1 else ""
        self._print(f"{share} {message}{taken}" if shown else None)

    def _fail(self, job: dict[str, Any]) -> None:
        if job["jobid"] not in self.failed:  # Snakemake reports each failure twice
            self.failed.add(job["jobid"])
            message, _ = self.running.pop(job["jobid"], ("", 0))
            log = Path(job["log"][0].removesuffix(" (temp)")) if job["log"] else None
            self._print(f"Failed: {message or job['rule_name']}\n{_cause(log)}")

    def _print(self, text: str | None) -> None:
        """On a terminal, the last line shows what is running."""
        line = ""
        if text:
            line, self.last_line_at = f"{text}\n", time.monotonic()
        if self.on_terminal:
            line = f"\r\033[K{line}{self._status()[: shutil.get_terminal_size().columns - 1]}"
        print(line, end="", file=sys.stderr, flush=True)


def _is_routine(record: logging.LogRecord) -> bool:
    text = record.getMessage()
    failed_command = text.startswith("RuleException") and "CalledProcessError" in text
    return failed_command or text.startswith(_ROUTINE) or record.levelno < logging.INFO


def _cause(log: Path | None) -> str:
    text = log.read_text(errors="replace") if log and log.is_file() else ""
    if any(sign in text for sign in _FULL_DISK) or not shutil.disk_usage(".").free:
        return "Error: The disk is full. Free some space and run again: finished jobs are kept."
    _, found, message = f"\n{text}".rpartition("\nError: ")
    if found:
        return f"Error: {message.rstrip()}"
    if _STACK in text and "Fatal Python error" not in text:
        return f"Error: It made no progress within time_limit_s and was stopped. {log} shows where."
    ending = text.splitlines()[-30:] or ["It was killed, perhaps for lack of memory. Run it again."]
    return "\n".join([*ending, f"Its log is {log}."])
