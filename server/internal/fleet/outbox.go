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
	// Deliver queues messages. The fleet never calls it: messages wait for the commit.
	Deliver(messages ...*jackpotv1.WorkResponse)
	// Evict ends a stream that the fleet has replaced or given up.
	Evict()
}

// Delivery is messages for one stream, in order.
type Delivery struct {
	To       Link
	Messages []*jackpotv1.WorkResponse
}

// outbox belongs to one stream. Messages that are lost with it are made up for after the next Hello.
type outbox struct {
	messages    []*jackpotv1.WorkResponse
	bytes       int // of the last message
	hasMessages bool
	// sentStudies has the studies, and their arms, that the stream has been told of.
	sentStudies map[uint64]map[int]bool
}

// nextMessage returns a worker's open message, with room for so many bytes.
func (f *Fleet) nextMessage(w *worker, bytes int) *jackpotv1.WorkResponse {
	if !w.hasMessages {
		w.hasMessages = true
		f.recipients = append(f.recipients, w)
	}
	if len(w.messages) == 0 || w.bytes+bytes > messageBytes {
		w.messages, w.bytes = append(w.messages, &jackpotv1.WorkResponse{}), 0
	}
	w.bytes += bytes
	return w.messages[len(w.messages)-1]
}

func (f *Fleet) takeDeliveries() []Delivery {
	var deliveries []Delivery
	for _, w := range f.recipients {
		if w.link != nil && len(w.messages) > 0 {
			deliveries = append(deliveries, Delivery{To: w.link, Messages: w.messages})
		}
		w.messages, w.hasMessages = nil, false
	}
	clear(f.recipients)
	f.recipients = f.recipients[:0]
	return deliveries
}

const leaseIDBytes = 24

func (f *Fleet) acknowledge(w *worker, id *jackpotv1.LeaseID) {
	message := f.nextMessage(w, leaseIDBytes)
	message.Acknowledged = append(message.Acknowledged, id)
}

func (f *Fleet) cancel(w *worker, id *jackpotv1.LeaseID) {
	message := f.nextMessage(w, leaseIDBytes)
	message.Cancelled = append(message.Cancelled, id)
}

// stop tells a lease's worker of the policy's decision to stop a pull, if there is one.
func (f *Fleet) stop(lease *study.Lease) {
	if lease == nil || lease.Stopped() == nil {
		return
	}
	if w := f.holding(lease); w != nil {
		message := f.nextMessage(w, 2*leaseIDBytes)
		message.Stopped = append(message.Stopped, &jackpotv1.PullID{Lease: idOf(lease), Offset: lease.Stopped().GetOffset()})
	}
}

func (f *Fleet) forget(m *fleetStudy) {
	for _, w := range f.workers {
		if w.sentStudies[m.id] != nil {
			delete(w.sentStudies, m.id)
			message := f.nextMessage(w, 0)
			message.Forget = append(message.Forget, m.id)
			w.bytes = messageBytes // A worker handles forget last, so a new brief must go in a later message.
		}
	}
}

func (f *Fleet) send(w *worker, m *fleetStudy, lease *study.Lease) {
	if w.sentStudies[m.id] == nil {
		w.sentStudies[m.id] = map[int]bool{}
		record := m.Record()
		brief := &jackpotv1.StudyBrief{Id: m.id, Name: record.GetName(), Goal: record.GetSpec().GetGoal(), Files: record.GetSpec().GetFiles()}
		message := f.nextMessage(w, proto.Size(brief))
		message.Studies = append(message.Studies, brief)
	}
	// Generous, so that only a wrong estimate cuts a lease short.
	const slack, leastAllowance = 4, 0.25
	sent := &jackpotv1.Lease{
		Id: idOf(lease), Arm: int32(lease.Arm), Given: lease.Given, Chosen: m.Chosen(lease), Ranking: m.Ranking(),
		Seeds:            m.Seeds().Append(make([]int32, 0, lease.Count), lease.First, lease.Count),
		AllowanceSeconds: max(leastAllowance, slack*lease.Seconds),
	}
	sent.Best, sent.BestUnconfirmed = m.ToBeat(lease)
	const fixedBytes, seedBytes, rankBytes = 160, 4, 16
	bytes := fixedBytes + seedBytes*lease.Count + rankBytes*len(sent.GetRanking().GetValues())
	for key, value := range sent.GetChosen() {
		bytes += len(key) + len(value) + leaseIDBytes
	}
	if !w.sentStudies[m.id][lease.Arm] {
		w.sentStudies[m.id][lease.Arm] = true
		sent.Definition = m.Definition(lease.Arm)
		bytes += proto.Size(sent.GetDefinition())
	}
	message := f.nextMessage(w, bytes)
	message.Leases = append(message.Leases, sent)
}
