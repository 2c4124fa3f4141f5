"""Primal or dual? The answer depends on who fights for each side, so it is given three ways."""

import math
import statistics
from collections.abc import Iterator
from dataclasses import dataclass

from svmbench._records import Record
from svmbench._report import text
from svmbench._report.document import Row, Table, TableCell
from svmbench._report.results import Arena, Results, certified_time, grouped, in_order
from svmbench._report.standings import is_tie
from svmbench._report.tables import cells


@dataclass(frozen=True)
class Side:
    formulation: str
    roles: tuple[str, ...]

    def best(self, records: list[Record]) -> Record | None:
        own = (r for r in records if r.formulation == self.formulation and r.role in self.roles)
        return min(own, key=certified_time, default=None)


_GENERAL, _TUNED = ("general",), ("ours", "peer")
_BOTH_AT_ONCE = Side("primal-dual", _TUNED)
_WAYS = (
    ("general QP solvers", Side("primal", _GENERAL), Side("dual", _GENERAL)),
    ("each side's best SVM solver", Side("primal", _TUNED), Side("dual", _TUNED)),
    ("primal-dual and any primal", _BOTH_AT_ONCE, Side("primal", _GENERAL + _TUNED)),
    ("primal-dual and any dual", _BOTH_AT_ONCE, Side("dual", _GENERAL + _TUNED)),
)


@dataclass(frozen=True)
class Score:
    way: str
    sides: tuple[str, str]
    wins: tuple[int, int]
    ties: int
    ratio: float | None  # the second side's time over the first's, where both were certified

    @property
    def winner(self) -> str | None:
        """The side that won most problems and lost none, or else leads by more than chance.

        The lead in n tosses of a coin is under 2√n nineteen times in twenty.
        """
        lost, won = sorted(self.wins)
        is_unbeaten = not lost and won > self.ties
        if is_unbeaten or won - lost > 2 * math.sqrt(won + lost):
            return self.sides[self.wins.index(won)]
        return None

    def __str__(self) -> str:
        if sum(self.wins) + self.ties == 1:
            by = f", by {text.ratio(max(self.ratio, 1 / self.ratio))}" if self.ratio else ""
            return f"the {self.winner} wins{by}" if self.winner else "it is a tie"
        tally = f"{max(self.wins)} to {min(self.wins)}"
        if self.ties:
            tally += f", with {text.counted(self.ties, 'tie')}"
        return f"the {self.winner} wins, {tally}" if self.winner else f"it is a tie, {tally}"


def scores(arena: Arena) -> Iterator[Score]:
    for way, *sides in _WAYS:
        duels = []
        for race in arena.races:
            first, second = (side.best(list(race.cells.values())) for side in sides)
            if first and second and "certified" in (first.status, second.status):
                duels.append(
                    (certified_time(second) / certified_time(first), is_tie(first, second))
                )
        if duels:
            won = [ratio > 1 for ratio, tie in duels if not tie]
            ratios = [ratio for ratio, _ in duels if 0 < ratio < math.inf]
            yield Score(
                way,
                (sides[0].formulation, sides[1].formulation),
                (sum(won), len(won) - sum(won)),
                len(duels) - len(won),
                statistics.geometric_mean(ratios) if ratios else None,
            )


def sentences(results: Results) -> Iterator[str]:
    for arena in results.main_arenas:
        found = list(scores(arena))
        clauses = [f"between {s.way}, {s}" for s in found if s.sides == ("primal", "dual")]
        both = [s for s in found if s.sides[0] == _BOTH_AT_ONCE.formulation]
        if clauses and both:
            clauses.append(f"the primal-dual method {_against_the_sides(both)}")
        if clauses:
            yield f"Primal or dual, on {arena.problems}: {'; '.join(clauses)}."


def _against_the_sides(found: list[Score]) -> str:
    outcomes = {}
    for score in found:
        own, other = score.sides
        outcomes[other] = {own: "beats", other: "loses to", None: "ties with"}[score.winner]
    if len(found) > 1 and len(set(outcomes.values())) == 1:
        return f"{outcomes[other]} both"
    return text.joined([f"{outcome} the {side}" for side, outcome in outcomes.items()])


def table(results: Results) -> Table:
    rows = [
        Row(
            arena.label,
            [
                TableCell(score.way),
                TableCell(score.winner or "a tie", tone="best"),
                TableCell(", ".join(map("{} {}".format, score.sides, score.wins))),
                cells.count(score.ties),
                _lead(score),
            ],
        )
        for arena in results.main_arenas
        for score in scores(arena)
    ]
    return Table(
        title="Primal or dual?",
        caption=(
            "On each problem, the faster side to a certified answer wins. Times within 10% or "
            "within their spreads tie, and so do sides whose wins differ by less than chance "
            "would give. The lead is a geometric mean, where both sides were certified. "
            "Primal-dual is an interior-point method that uses the SVM's structure."
            + _general_entrants(results)
        ),
        group_header="problems",
        headers=["between", "verdict", "problems won", "ties", "lead in time"],
        rows=rows,
        text_columns=3,
    )


def _general_entrants(results: Results) -> str:
    general = grouped((r for r in results.records if r.role in _GENERAL), lambda r: r.formulation)
    if not {"primal", "dual"} <= general.keys():
        return ""
    primal, dual = (text.joined(in_order(r.solver for r in general[s])) for s in ("primal", "dual"))
    return (
        f" The general QP solvers are {primal} against {dual}, so their row compares libraries "
        "as well as formulations."
    )


def _lead(score: Score) -> TableCell:
    if score.ratio is None:
        return TableCell()
    lead = max(score.ratio, 1 / score.ratio)
    return TableCell(f"{score.sides[score.ratio < 1]} {text.ratio(lead)}", lead)
