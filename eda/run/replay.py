"""Bringing a run to where its journal ends, by doing again what the journal says was done."""

import math
import os
from collections.abc import Iterator
from pathlib import Path

from eda.evaluation.journal import Journal
from eda.evaluation.journal_format import Ask, Codec, Record
from eda.evaluation.journal_reading import read_contents
from eda.run.options import LoopOptions, Options
from eda.run.result import Result
from eda.run.run import Run, checksum
from eda.search.goal import Measurement


def replay(run: Run) -> Iterator[None]:
    """Ask as the recorded run asked, and tell its values. Pause after each ask."""
    journal = run.journal
    while journal and journal.entries:
        entry = journal.entries[0]
        issued = entry.after if isinstance(entry, Ask) else entry.unasked
        if issued is None or issued > run.driver.issued:
            run.ask()
            yield
        if isinstance(entry, Ask):
            on_path = checksum(run.ask_further(entry.size, replaying=True)) == entry.checksum
        else:
            point = journal.codec.unpack(entry.packed)
            on_path = entry.unasked is not None or run.driver.request_for(point).asked
        if on_path:
            _enter(run, journal.codec, journal.entries.popleft(), "told")
        else:
            _leave_path(run, journal)


def enter_rest(run: Run) -> None:
    """What the journal holds was paid for, so it counts even if replay has not reached it."""
    while run.journal and run.journal.entries:
        _enter(run, run.journal.codec, run.journal.entries.popleft(), "journal")
    run.driver.commit()


def result_of_journal(path: str | os.PathLike[str]) -> Result:
    """A journal's evaluations and a model of them. The file is only read, and may be in use."""
    try:
        with Path(path).expanduser().open("rb") as file:
            codec, entries, _, goal, _ = read_contents(file)
        if codec is None or goal is None:
            raise ValueError("it is empty")
    except ValueError as cause:
        raise ValueError(f"cannot read the journal {path}: {cause}") from None
    space, _, seed, start, _ = codec.header
    # An outcome that is told later repeats the point, but with one more outcome than before.
    measured = [
        (each.packed, _measured_names(each.value))
        for each in entries
        if isinstance(each, Record) and not each.failed
    ]
    noisy = len(set(measured)) < len(measured)
    baseline = None if start is None else space.decode(start)
    run = Run(Options(space, seed=seed, noisy=noisy, baseline=baseline), goal)
    for entry in entries:
        _enter(run, codec, entry, "journal")
    return run.result()


def _measured_names(value: Measurement) -> frozenset[str]:
    outcomes = value if isinstance(value, dict) else {}
    return frozenset(name for name, each in outcomes.items() if not math.isnan(each))


def _leave_path(run: Run, journal: Journal) -> None:
    """Take the records as plain data, up to where a later run left their path too.

    Stopping there lets the same call go the same way as last time.
    """
    replayed = run.driver.evaluations
    _enter(run, journal.codec, journal.entries.popleft(), "journal")
    while journal.entries and not journal.entries[0].merged:
        _enter(run, journal.codec, journal.entries.popleft(), "journal")
    journal.off_path = not journal.entries
    # A search that has seen most of the data keeps what it has learned, at the price of one batch
    # chosen without the rest. An Optimizer would wait for ever for a batch that nobody was given.
    if run.driver.evaluations > 2 * replayed or not isinstance(run.options, LoopOptions):
        run.restart()


def _enter(run: Run, codec: Codec, entry: Record | Ask, phase: str) -> None:
    if isinstance(entry, Record):
        request = run.driver.request_for(codec.unpack(entry.packed), entry.repeat, phase)
        run.enter(request, entry.value)
