package berth

import (
	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"berth.local/shims/go/internal/shimpb"
)

const (
	// Small enough for the server to work on one while the next is on its way.
	messageBytes = 256 << 10
	// The numbers of SessionRequest.requests, Request.answers and Answers.answers.
	requestsField, answersField, answerField = 1, 7, 1
)

// A sendQueue holds what waits to be written to one connection, and packs it into
// few SessionRequests. Requests keep their order. While they are held back,
// answers overtake them.
type sendQueue struct {
	// Until it is set, Add drops what it gets.
	taking bool
	// While a proposal is delivered, the requests that it causes must wait for
	// its answer.
	forAnswer bool
	// How many applications have each id.
	awaited map[string]int
	// Each is an encoded SessionRequest. Joined, they are one too.
	ready, held [][]byte
	// An encoded Answers, which follows ready.
	answers []byte
	bytes   int
}

func appendField(data []byte, field protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(data, field, protowire.BytesType), value)
}

// encode cannot fail: all strings have been through the encoder before.
func encode(message proto.Message) []byte {
	data, err := proto.Marshal(message)
	if err != nil {
		panic(err)
	}
	return data
}

func (q *sendQueue) Add(request *shimpb.Request) {
	if q.taking {
		q.push(request)
	}
}

func (q *sendQueue) AwaitApplications(ids []string) {
	q.awaited = map[string]int{}
	for _, id := range ids {
		q.awaited[id]++
	}
}

func (q *sendQueue) holds() bool { return q.forAnswer || len(q.awaited) > 0 }

func (q *sendQueue) push(request *shimpb.Request) {
	if q.holds() {
		q.enqueue(&q.held, encode(request))
		return
	}
	q.sealAnswers()
	q.enqueue(&q.ready, encode(request))
}

func (q *sendQueue) enqueue(list *[][]byte, request []byte) {
	message := appendField(nil, requestsField, request)
	*list = append(*list, message)
	q.bytes += len(message)
}

func (q *sendQueue) addAnswer(answer *shimpb.Answer) {
	if q.answers = appendField(q.answers, answerField, encode(answer)); len(q.answers) >= messageBytes {
		q.sealAnswers()
	}
}

func (q *sendQueue) sealAnswers() {
	if len(q.answers) > 0 {
		q.enqueue(&q.ready, appendField(nil, answersField, q.answers))
		q.answers = q.answers[:0]
	}
}

func (q *sendQueue) noteAnswers(response *si.ApplicationResponse) {
	note := func(id string) {
		if q.awaited[id] > 1 {
			q.awaited[id]--
		} else {
			delete(q.awaited, id)
		}
	}
	for _, entry := range response.GetAccepted() {
		note(entry.ApplicationID)
	}
	for _, entry := range response.GetRejected() {
		note(entry.ApplicationID)
	}
	q.releaseIfFree()
}

func (q *sendQueue) holdForAnswer(hold bool) {
	q.forAnswer = hold
	q.releaseIfFree()
}

func (q *sendQueue) releaseIfFree() {
	if !q.holds() && len(q.held) > 0 {
		q.sealAnswers()
		q.ready, q.held = append(q.ready, q.held...), nil
	}
}

// take returns an encoded SessionRequest, which is empty if nothing is ready.
func (q *sendQueue) take() (message []byte) {
	q.sealAnswers()
	for len(q.ready) > 0 && (message == nil || len(message)+len(q.ready[0]) <= messageBytes) {
		message = append(message, q.ready[0]...)
		q.ready[0], q.ready = nil, q.ready[1:]
	}
	q.bytes -= len(message)
	return message
}
