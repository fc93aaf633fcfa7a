package fleet

import (
	"google.golang.org/protobuf/proto"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server/study"
)

// A message is closed before it passes this size, unless it holds one large thing alone.
const messageBytes = 1 << 20

// Link is the caller's end of a worker's stream. Neither method may block or call the fleet.
type Link interface {
	// Deliver queues messages. The fleet never calls it: mail waits for the commit.
	Deliver(messages ...*jackpotv1.WorkResponse)
	// Evict ends a stream that the fleet has replaced or given up.
	Evict()
}

// Mail is messages for one stream, in order.
type Mail struct {
	To       Link
	Messages []*jackpotv1.WorkResponse
}

// mailbox belongs to one stream. What a stream's end loses, the next Hello makes good.
type mailbox struct {
	messages  []*jackpotv1.WorkResponse
	bytes     int // of the last message
	addressed bool
	// briefed has the studies, and their arms, that the stream has been told of.
	briefed map[uint64]map[int]bool
}

// letter returns a worker's open message, with room for so many bytes.
func (f *Fleet) letter(w *worker, bytes int) *jackpotv1.WorkResponse {
	if !w.addressed {
		w.addressed = true
		f.addressed = append(f.addressed, w)
	}
	if len(w.messages) == 0 || w.bytes+bytes > messageBytes {
		w.messages, w.bytes = append(w.messages, &jackpotv1.WorkResponse{}), 0
	}
	w.bytes += bytes
	return w.messages[len(w.messages)-1]
}

func (f *Fleet) takeMail() []Mail {
	var mail []Mail
	for _, w := range f.addressed {
		if w.link != nil && len(w.messages) > 0 {
			mail = append(mail, Mail{To: w.link, Messages: w.messages})
		}
		w.messages, w.addressed = nil, false
	}
	clear(f.addressed)
	f.addressed = f.addressed[:0]
	return mail
}

const leaseIDBytes = 24

func (f *Fleet) acknowledge(w *worker, id *jackpotv1.LeaseID) {
	message := f.letter(w, leaseIDBytes)
	message.Acknowledged = append(message.Acknowledged, id)
}

func (f *Fleet) cancel(w *worker, id *jackpotv1.LeaseID) {
	message := f.letter(w, leaseIDBytes)
	message.Cancelled = append(message.Cancelled, id)
}

func (f *Fleet) forget(m *member) {
	for _, w := range f.workers {
		if w.briefed[m.id] != nil {
			delete(w.briefed, m.id)
			message := f.letter(w, 0)
			message.Forget = append(message.Forget, m.id)
			w.bytes = messageBytes // A worker forgets last, so a new brief needs a new message.
		}
	}
}

func (f *Fleet) send(w *worker, m *member, lease *study.Lease) {
	if w.briefed[m.id] == nil {
		w.briefed[m.id] = map[int]bool{}
		record := m.Record()
		brief := &jackpotv1.StudyBrief{Id: m.id, Name: record.GetName(), Goal: record.GetSpec().GetGoal(), Files: record.GetSpec().GetFiles()}
		message := f.letter(w, proto.Size(brief))
		message.Studies = append(message.Studies, brief)
	}
	// Generous, so that only a wrong estimate cuts a lease short.
	const slack, leastAllowance = 4, 0.25
	sent := &jackpotv1.Lease{
		Id: idOf(lease), Arm: int32(lease.Arm), Given: lease.Given,
		Seeds:            m.Seeds().Append(make([]int32, 0, lease.Count), lease.First, lease.Count),
		AllowanceSeconds: max(leastAllowance, slack*lease.Seconds),
	}
	if best := m.Best(); best != nil {
		sent.Best = &best.Value
	}
	const fixedBytes, seedBytes = 160, 4
	bytes := fixedBytes + seedBytes*lease.Count
	if !w.briefed[m.id][lease.Arm] {
		w.briefed[m.id][lease.Arm] = true
		sent.Definition = m.Definition(lease.Arm)
		bytes += proto.Size(sent.GetDefinition())
	}
	message := f.letter(w, bytes)
	message.Leases = append(message.Leases, sent)
}
