package berth

import "berth.local/shims/go/internal/shimpb"

// A checkpoint is the server's state as of the last whole commit.
type checkpoint struct {
	records           map[uint64][]byte
	handled, answered uint64
}

// apply takes the parts of a commit in turn, once all have come.
func (c *checkpoint) apply(notice *shimpb.Notice) {
	part := notice.GetCommit()
	if part.Clear || c.records == nil {
		c.records = map[uint64][]byte{}
	}
	for _, id := range part.Erase {
		delete(c.records, id)
	}
	for _, record := range part.Put {
		c.records[record.Id] = record.Bytes
	}
	c.handled, c.answered = notice.Handled, notice.Answered
}

// restore returns the requests that give the state to a server. They share the
// records' bytes, which never change.
func (c *checkpoint) restore(sent uint64) (requests []*shimpb.Request) {
	part, size := &shimpb.Restore{}, 0
	finish := func() {
		requests = append(requests, &shimpb.Request{Kind: &shimpb.Request_Restore{Restore: part}})
		part, size = &shimpb.Restore{}, 0
	}
	for id, bytes := range c.records {
		if size >= messageBytes {
			finish()
		}
		const envelopeBytes = 16
		part.Records = append(part.Records, &shimpb.Record{Id: id, Bytes: bytes})
		size += len(bytes) + envelopeBytes
	}
	part.Last, part.Handled, part.Answered, part.Sent = true, c.handled, c.answered, sent
	finish()
	return requests
}
