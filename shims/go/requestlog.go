package berth

import (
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

// A requestLog holds, in sending order, the requests and answers that no commit
// has handled yet. Each connection gets all of it, unchanged.
type requestLog struct {
	entries []logEntry
	// How many of them the present connection has had.
	written int
	// The number of the last request.
	sent  uint64
	bytes int
	// An encoded Answers that no connection has had, and that may still grow. It
	// follows the entries.
	answers    []byte
	lastAnswer uint64
	// While a gang is delivered, the requests that it causes wait for its answer.
	// They have no numbers yet, and count in bytes.
	holding bool
	held    [][]byte
}

type logEntry struct {
	// An encoded SessionRequest. Joined, they are one too.
	data []byte
	// The number of a request, or else the id of the last answer.
	number, lastAnswer uint64
}

func appendField(data []byte, field protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(data, field, protowire.BytesType), value)
}

// encode is for messages that hold no unchecked string, and so cannot fail.
func encode(message proto.Message) []byte {
	data, err := proto.Marshal(message)
	if err != nil {
		panic(err)
	}
	return data
}

// add takes an encoded SessionRequest with one request.
func (l *requestLog) add(data []byte) {
	if l.holding {
		l.held, l.bytes = append(l.held, data), l.bytes+len(data)
		return
	}
	l.sealAnswers()
	l.sent++
	l.push(logEntry{data: data, number: l.sent})
}

func (l *requestLog) stopHolding() {
	held := l.held
	l.holding, l.held = false, nil
	for _, data := range held {
		l.bytes -= len(data)
		l.add(data)
	}
}

func (l *requestLog) addAnswer(answer *shimpb.Answer) {
	l.answers, l.lastAnswer = appendField(l.answers, answerField, encode(answer)), answer.Id
	if len(l.answers) >= messageBytes {
		l.sealAnswers()
	}
	l.stopHolding()
}

func (l *requestLog) sealAnswers() {
	if len(l.answers) > 0 {
		l.push(logEntry{data: appendField(nil, requestsField, appendField(nil, answersField, l.answers)), lastAnswer: l.lastAnswer})
		l.answers = l.answers[:0]
	}
}

func (l *requestLog) push(entry logEntry) {
	l.entries = append(l.entries, entry)
	l.bytes += len(entry.data)
}

// take returns an encoded SessionRequest, which is empty if all has been written.
func (l *requestLog) take() (message []byte) {
	l.sealAnswers()
	for _, entry := range l.entries[l.written:] {
		if message != nil && len(message)+len(entry.data) > messageBytes {
			break
		}
		message = append(message, entry.data...)
		l.written++
	}
	return message
}

// trim drops what a commit has handled.
func (l *requestLog) trim(handled, answered uint64) {
	for l.written > 0 && l.entries[0].number <= handled && l.entries[0].lastAnswer <= answered {
		l.bytes -= len(l.entries[0].data)
		l.entries[0], l.entries = logEntry{}, l.entries[1:]
		l.written--
	}
}
