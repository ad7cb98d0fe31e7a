from berth._wire import si_pb2 as _si_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Answer(_message.Message):
    __slots__ = ["id", "last_victims", "partly_delivered", "refusals"]
    ID_FIELD_NUMBER: _ClassVar[int]
    LAST_VICTIMS_FIELD_NUMBER: _ClassVar[int]
    PARTLY_DELIVERED_FIELD_NUMBER: _ClassVar[int]
    REFUSALS_FIELD_NUMBER: _ClassVar[int]
    id: int
    last_victims: _containers.RepeatedScalarFieldContainer[int]
    partly_delivered: bool
    refusals: _containers.RepeatedCompositeFieldContainer[Refusal]
    def __init__(self, id: _Optional[int] = ..., refusals: _Optional[_Iterable[_Union[Refusal, _Mapping]]] = ..., partly_delivered: bool = ..., last_victims: _Optional[_Iterable[int]] = ...) -> None: ...

class Answers(_message.Message):
    __slots__ = ["answers"]
    ANSWERS_FIELD_NUMBER: _ClassVar[int]
    answers: _containers.RepeatedCompositeFieldContainer[Answer]
    def __init__(self, answers: _Optional[_Iterable[_Union[Answer, _Mapping]]] = ...) -> None: ...

class Check(_message.Message):
    __slots__ = ["member", "predicates", "preemption"]
    MEMBER_FIELD_NUMBER: _ClassVar[int]
    PREDICATES_FIELD_NUMBER: _ClassVar[int]
    PREEMPTION_FIELD_NUMBER: _ClassVar[int]
    member: int
    predicates: _si_pb2.PredicatesArgs
    preemption: _si_pb2.PreemptionPredicatesArgs
    def __init__(self, predicates: _Optional[_Union[_si_pb2.PredicatesArgs, _Mapping]] = ..., preemption: _Optional[_Union[_si_pb2.PreemptionPredicatesArgs, _Mapping]] = ..., member: _Optional[int] = ...) -> None: ...

class Commit(_message.Message):
    __slots__ = ["clear", "erase", "more", "put"]
    CLEAR_FIELD_NUMBER: _ClassVar[int]
    ERASE_FIELD_NUMBER: _ClassVar[int]
    MORE_FIELD_NUMBER: _ClassVar[int]
    PUT_FIELD_NUMBER: _ClassVar[int]
    clear: bool
    erase: _containers.RepeatedScalarFieldContainer[int]
    more: bool
    put: _containers.RepeatedCompositeFieldContainer[Record]
    def __init__(self, clear: bool = ..., erase: _Optional[_Iterable[int]] = ..., put: _Optional[_Iterable[_Union[Record, _Mapping]]] = ..., more: bool = ...) -> None: ...

class Configured(_message.Message):
    __slots__ = ["code", "message"]
    CODE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    code: int
    message: str
    def __init__(self, code: _Optional[int] = ..., message: _Optional[str] = ...) -> None: ...

class Events(_message.Message):
    __slots__ = ["records"]
    RECORDS_FIELD_NUMBER: _ClassVar[int]
    records: _containers.RepeatedCompositeFieldContainer[_si_pb2.EventRecord]
    def __init__(self, records: _Optional[_Iterable[_Union[_si_pb2.EventRecord, _Mapping]]] = ...) -> None: ...

class Notice(_message.Message):
    __slots__ = ["allocations", "answered", "applications", "checkpoints", "commit", "configured", "events", "handled", "nodes", "opened", "origins", "proposal", "question", "unschedulable"]
    ALLOCATIONS_FIELD_NUMBER: _ClassVar[int]
    ANSWERED_FIELD_NUMBER: _ClassVar[int]
    APPLICATIONS_FIELD_NUMBER: _ClassVar[int]
    CHECKPOINTS_FIELD_NUMBER: _ClassVar[int]
    COMMIT_FIELD_NUMBER: _ClassVar[int]
    CONFIGURED_FIELD_NUMBER: _ClassVar[int]
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    HANDLED_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    OPENED_FIELD_NUMBER: _ClassVar[int]
    ORIGINS_FIELD_NUMBER: _ClassVar[int]
    PROPOSAL_FIELD_NUMBER: _ClassVar[int]
    QUESTION_FIELD_NUMBER: _ClassVar[int]
    UNSCHEDULABLE_FIELD_NUMBER: _ClassVar[int]
    allocations: _si_pb2.AllocationResponse
    answered: int
    applications: _si_pb2.ApplicationResponse
    checkpoints: bool
    commit: Commit
    configured: Configured
    events: Events
    handled: int
    nodes: _si_pb2.NodeResponse
    opened: _si_pb2.RegisterResourceManagerResponse
    origins: _containers.RepeatedCompositeFieldContainer[Origin]
    proposal: Proposal
    question: Question
    unschedulable: _si_pb2.UpdateContainerSchedulingStateRequest
    def __init__(self, handled: _Optional[int] = ..., answered: _Optional[int] = ..., opened: _Optional[_Union[_si_pb2.RegisterResourceManagerResponse, _Mapping]] = ..., allocations: _Optional[_Union[_si_pb2.AllocationResponse, _Mapping]] = ..., applications: _Optional[_Union[_si_pb2.ApplicationResponse, _Mapping]] = ..., nodes: _Optional[_Union[_si_pb2.NodeResponse, _Mapping]] = ..., configured: _Optional[_Union[Configured, _Mapping]] = ..., proposal: _Optional[_Union[Proposal, _Mapping]] = ..., question: _Optional[_Union[Question, _Mapping]] = ..., unschedulable: _Optional[_Union[_si_pb2.UpdateContainerSchedulingStateRequest, _Mapping]] = ..., events: _Optional[_Union[Events, _Mapping]] = ..., commit: _Optional[_Union[Commit, _Mapping]] = ..., origins: _Optional[_Iterable[_Union[Origin, _Mapping]]] = ..., checkpoints: bool = ...) -> None: ...

class Open(_message.Message):
    __slots__ = ["assumptions", "attempt", "checkpoints", "events", "incarnation", "predicates", "registration", "scheduling_states"]
    ASSUMPTIONS_FIELD_NUMBER: _ClassVar[int]
    ATTEMPT_FIELD_NUMBER: _ClassVar[int]
    CHECKPOINTS_FIELD_NUMBER: _ClassVar[int]
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    INCARNATION_FIELD_NUMBER: _ClassVar[int]
    PREDICATES_FIELD_NUMBER: _ClassVar[int]
    REGISTRATION_FIELD_NUMBER: _ClassVar[int]
    SCHEDULING_STATES_FIELD_NUMBER: _ClassVar[int]
    assumptions: bool
    attempt: int
    checkpoints: bool
    events: bool
    incarnation: str
    predicates: bool
    registration: _si_pb2.RegisterResourceManagerRequest
    scheduling_states: bool
    def __init__(self, registration: _Optional[_Union[_si_pb2.RegisterResourceManagerRequest, _Mapping]] = ..., predicates: bool = ..., scheduling_states: bool = ..., events: bool = ..., incarnation: _Optional[str] = ..., attempt: _Optional[int] = ..., assumptions: bool = ..., checkpoints: bool = ...) -> None: ...

class Origin(_message.Message):
    __slots__ = ["id", "partition", "request"]
    ID_FIELD_NUMBER: _ClassVar[int]
    PARTITION_FIELD_NUMBER: _ClassVar[int]
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    id: str
    partition: str
    request: int
    def __init__(self, request: _Optional[int] = ..., partition: _Optional[str] = ..., id: _Optional[str] = ...) -> None: ...

class Proposal(_message.Message):
    __slots__ = ["id", "in_turn", "members"]
    ID_FIELD_NUMBER: _ClassVar[int]
    IN_TURN_FIELD_NUMBER: _ClassVar[int]
    MEMBERS_FIELD_NUMBER: _ClassVar[int]
    id: int
    in_turn: bool
    members: _containers.RepeatedCompositeFieldContainer[_si_pb2.Allocation]
    def __init__(self, id: _Optional[int] = ..., members: _Optional[_Iterable[_Union[_si_pb2.Allocation, _Mapping]]] = ..., in_turn: bool = ...) -> None: ...

class Question(_message.Message):
    __slots__ = ["checks", "id"]
    CHECKS_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    checks: _containers.RepeatedCompositeFieldContainer[Check]
    id: int
    def __init__(self, id: _Optional[int] = ..., checks: _Optional[_Iterable[_Union[Check, _Mapping]]] = ...) -> None: ...

class Record(_message.Message):
    __slots__ = ["bytes", "id"]
    BYTES_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    bytes: bytes
    id: int
    def __init__(self, id: _Optional[int] = ..., bytes: _Optional[bytes] = ...) -> None: ...

class Refusal(_message.Message):
    __slots__ = ["index", "reason"]
    INDEX_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    index: int
    reason: str
    def __init__(self, index: _Optional[int] = ..., reason: _Optional[str] = ...) -> None: ...

class Request(_message.Message):
    __slots__ = ["allocations", "answers", "applications", "configuration", "nodes", "open", "restore", "take_back"]
    ALLOCATIONS_FIELD_NUMBER: _ClassVar[int]
    ANSWERS_FIELD_NUMBER: _ClassVar[int]
    APPLICATIONS_FIELD_NUMBER: _ClassVar[int]
    CONFIGURATION_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    OPEN_FIELD_NUMBER: _ClassVar[int]
    RESTORE_FIELD_NUMBER: _ClassVar[int]
    TAKE_BACK_FIELD_NUMBER: _ClassVar[int]
    allocations: _si_pb2.AllocationRequest
    answers: Answers
    applications: _si_pb2.ApplicationRequest
    configuration: _si_pb2.UpdateConfigurationRequest
    nodes: _si_pb2.NodeRequest
    open: Open
    restore: Restore
    take_back: TakeBack
    def __init__(self, open: _Optional[_Union[Open, _Mapping]] = ..., allocations: _Optional[_Union[_si_pb2.AllocationRequest, _Mapping]] = ..., applications: _Optional[_Union[_si_pb2.ApplicationRequest, _Mapping]] = ..., nodes: _Optional[_Union[_si_pb2.NodeRequest, _Mapping]] = ..., configuration: _Optional[_Union[_si_pb2.UpdateConfigurationRequest, _Mapping]] = ..., take_back: _Optional[_Union[TakeBack, _Mapping]] = ..., answers: _Optional[_Union[Answers, _Mapping]] = ..., restore: _Optional[_Union[Restore, _Mapping]] = ...) -> None: ...

class Restore(_message.Message):
    __slots__ = ["answered", "handled", "last", "records", "sent"]
    ANSWERED_FIELD_NUMBER: _ClassVar[int]
    HANDLED_FIELD_NUMBER: _ClassVar[int]
    LAST_FIELD_NUMBER: _ClassVar[int]
    RECORDS_FIELD_NUMBER: _ClassVar[int]
    SENT_FIELD_NUMBER: _ClassVar[int]
    answered: int
    handled: int
    last: bool
    records: _containers.RepeatedCompositeFieldContainer[Record]
    sent: int
    def __init__(self, records: _Optional[_Iterable[_Union[Record, _Mapping]]] = ..., last: bool = ..., handled: _Optional[int] = ..., answered: _Optional[int] = ..., sent: _Optional[int] = ...) -> None: ...

class SessionRequest(_message.Message):
    __slots__ = ["requests"]
    REQUESTS_FIELD_NUMBER: _ClassVar[int]
    requests: _containers.RepeatedCompositeFieldContainer[Request]
    def __init__(self, requests: _Optional[_Iterable[_Union[Request, _Mapping]]] = ...) -> None: ...

class SessionResponse(_message.Message):
    __slots__ = ["notices"]
    NOTICES_FIELD_NUMBER: _ClassVar[int]
    notices: _containers.RepeatedCompositeFieldContainer[Notice]
    def __init__(self, notices: _Optional[_Iterable[_Union[Notice, _Mapping]]] = ...) -> None: ...

class TakeBack(_message.Message):
    __slots__ = ["allocations"]
    ALLOCATIONS_FIELD_NUMBER: _ClassVar[int]
    allocations: _containers.RepeatedCompositeFieldContainer[_si_pb2.AllocationRelease]
    def __init__(self, allocations: _Optional[_Iterable[_Union[_si_pb2.AllocationRelease, _Mapping]]] = ...) -> None: ...
