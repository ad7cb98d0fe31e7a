"""Takes the notices of whole commits to the shim, in order."""

from berth._reporter import Reporter
from berth._running import Name, RunningTasks
from berth._session import CLOSED, Session
from berth._shim import Rejection, Shim
from berth._task import Task
from berth._verdicts import Verdicts
from berth._wire import shim_pb2 as wire
from berth._wire import si_pb2 as si

_UNWANTED = "the shim has cancelled this ask"


class Courier:
    def __init__(
        self, session: Session, shim: Shim, running: RunningTasks, reporter: Reporter
    ) -> None:
        self._session = session
        self._target = shim
        self._running = running
        self._reporter = reporter

    def run(self) -> None:
        """Returns when the session is over, after the last call to the shim."""
        session = self._session
        reporting = session.spawn("reporter", lambda: self._reporter.run(self._target))
        try:
            while batch := session.next_batch():
                for data in batch.notices:
                    self._deliver(wire.Notice.FromString(data))
                self._running.note_delivered(batch.handled)
                session.note_delivered()
        except BaseException as failure:
            session.fail(failure)
        self._reporter.close()
        reporting.join()
        if session.cause is not None and session.cause is not CLOSED:
            self._target.lost(session.cause)

    @property
    def _shim(self) -> Shim:
        """Raises once the session is over, so that no further call begins."""
        self._session.check_alive()
        return self._target

    def _deliver(self, notice: wire.Notice) -> None:
        match notice.WhichOneof("kind"):
            case "allocations":
                self._tell_allocations(notice)
            case "applications":
                self._tell_applications(notice.applications)
            case "nodes":
                self._tell_nodes(notice.nodes)
            case "proposal":
                self._consider(notice.proposal, notice.handled)
            case "question":
                verdicts = Verdicts(self._session, self._target, notice.question.id)
                verdicts.judge_checks(notice.question.checks)
                self._session.reply(verdicts.answer)
            # These two come by way of this thread, so that neither overtakes the news before it.
            case "unschedulable":
                self._reporter.add_state(notice.unschedulable)
            case "events":
                self._reporter.add_events(notice.events)

    def _tell_nodes(self, response: si.NodeResponse) -> None:
        for accepted in response.accepted:
            self._shim.accepted("node", accepted.nodeID)
        for rejected in response.rejected:
            self._shim.rejected(Rejection("node", rejected.nodeID, rejected.reason))

    def _tell_applications(self, response: si.ApplicationResponse) -> None:
        for accepted in response.accepted:
            self._shim.accepted("application", accepted.applicationID)
        for rejected in response.rejected:
            self._shim.rejected(Rejection("application", rejected.applicationID, rejected.reason))
        for updated in response.updated:
            self._shim.application_changed(updated.applicationID, updated.state, updated.message)

    def _tell_allocations(self, notice: wire.Notice) -> None:
        response, running = notice.allocations, self._running
        for allocation in response.new:
            self._start(running.note_placed(allocation, notice.handled))
        for entry, origin in zip(response.rejectedAllocations, notice.origins, strict=True):
            name = running.name(origin.partition, entry.applicationID, entry.allocationKey)
            running.note_rejected(name, origin.request)
            self._shim.rejected(Rejection("ask", name.key, entry.reason, name.application))
        for release in response.released:
            self._reporter.withdraw(release.applicationID, release.allocationKey)
            match running.note_released(release, notice.handled):
                case Task() as task:
                    self._shim.stop(task, release.message)
                case Name(_, application, key):
                    self._shim.rejected(Rejection("ask", key, release.message, application))

    def _start(self, task: Task | None) -> None:
        if task is not None:
            self._reporter.withdraw(task.application, task.key)
            self._shim.start(task)

    def _consider(self, proposal: wire.Proposal, handled: int) -> None:
        session, running, members = self._session, self._running, proposal.members
        verdicts = Verdicts(session, self._target, proposal.id)
        answer = verdicts.answer
        for index, member in enumerate(members):
            if running.is_stale(running.name_of(member), handled):
                verdicts.note(index, _UNWANTED)
        if not answer.refusals:
            verdicts.judge_members(proposal)
        if answer.refusals:
            session.reply(answer)
        elif len(members) == 1:
            session.reply(answer)
            self._start(running.note_placed(members[0], handled))
        else:
            # Unless it was assumed, a member that has started may rule out a later one.
            for index, member in enumerate(members):
                if index == 0 or proposal.in_turn or verdicts.passes(index, member):
                    with session.lock:
                        session.log.hold()
                    self._start(running.note_placed(member, handled))
            answer.partly_delivered = bool(answer.refusals)
            session.reply(answer)
