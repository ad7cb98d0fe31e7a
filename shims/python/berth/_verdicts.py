"""Puts Berth's checks to the shim's predicates, and collects the answer."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence

from berth._options import logger
from berth._session import Session
from berth._shim import Candidate, Shim
from berth._wire import shim_pb2 as wire
from berth._wire import si_pb2 as si

_REASON_CHARACTERS = 1024
_NO_VICTIM = "preempting there would not help"


def _candidate(entry: si.Allocation | si.PredicatesArgs | si.PreemptionPredicatesArgs) -> Candidate:
    return Candidate(entry.applicationID, entry.allocationKey, entry.nodeID)


class Verdicts:
    """The answer to one proposal or question. Raises if the session ends meanwhile."""

    def __init__(self, session: Session, shim: Shim, call_id: int) -> None:
        self.answer = wire.Answer(id=call_id)
        self._session = session
        self._shim = shim
        self._assumed: list[Candidate] = []

    def note(self, index: int, reason: str | None) -> bool:
        """Returns whether it is a yes."""
        if reason is None:
            return True
        text = "" if self.answer.refusals else reason[:_REASON_CHARACTERS]
        self.answer.refusals.add(index=index, reason=text.encode(errors="replace").decode())
        return False

    def passes(self, index: int, member: si.Allocation) -> bool:
        return self.note(index, self._predicate(_candidate(member), True))

    def judge_members(self, proposal: wire.Proposal) -> None:
        with self._forgetting():
            for index, member in enumerate(proposal.members):
                passed = self.passes(index, member)
                if proposal.in_turn and not (passed and self._assume(index, _candidate(member))):
                    break

    def judge_checks(self, checks: Sequence[wire.Check]) -> None:
        with self._forgetting():
            for member, group in itertools.groupby(enumerate(checks), lambda one: one[1].member):
                passed = [(index, check) for index, check in group if self._check(index, check)]
                if member and not any(
                    self._assume(index, _candidate(getattr(check, check.WhichOneof("kind") or "")))
                    for index, check in passed
                ):
                    break

    def _predicate(self, candidate: Candidate, allocate: bool) -> str | None:
        return self._reason("predicate", candidate, allocate)

    def _call(self, method: str, candidate: Candidate, *arguments: object) -> object:
        """Returns an exception as a reason, since the shim may have just dropped the ask."""
        self._session.check_alive()
        try:
            return getattr(self._shim, method)(candidate, *arguments)
        except Exception as failure:
            logger.exception("%s has failed for %s, which refuses the node", method, candidate)
            return f"{method} raised {failure!r}"

    def _reason(self, method: str, candidate: Candidate, *arguments: object) -> str | None:
        result = self._call(method, candidate, *arguments)
        # True would be taken for the opposite of what it means.
        if result is not None and not isinstance(result, str):
            raise TypeError(f"{method} returned {result!r}; return None, or a reason to refuse")
        return result

    def _check(self, index: int, check: wire.Check) -> bool:
        if not check.HasField("preemption"):
            plain = check.predicates
            return self.note(index, self._predicate(_candidate(plain), plain.allocate))
        args = check.preemption
        victims = list(args.preemptAllocationKeys)
        last = self._call("preemption_predicate", _candidate(args), victims, args.startIndex)
        if isinstance(last, bool) or not isinstance(last, int | str | None):
            raise TypeError(f"preemption_predicate returned {last!r}; return an index, or None")
        if not isinstance(last, int) or last >= len(victims):
            self.answer.last_victims.append(0)
            return self.note(index, last if isinstance(last, str) else _NO_VICTIM)
        self.answer.last_victims.append(max(last, -1))
        return True

    def _assume(self, index: int, candidate: Candidate) -> bool:
        if not self.note(index, self._reason("assume", candidate)):
            return False
        self._assumed.append(candidate)
        return True

    @contextlib.contextmanager
    def _forgetting(self) -> Iterator[None]:
        # Even when the session is over, since the shim's state may outlive it.
        try:
            yield
        finally:
            while self._assumed:
                self._shim.forget(self._assumed.pop())
