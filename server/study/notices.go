package study

import (
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/jackpot-search/jackpot/internal/protocol"
	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// These bounds keep a status within one gRPC message.
const (
	maxErrorNotices = 120
	maxOtherNotices = 40 // of each kind
)

type notices struct {
	list   []*jackpotv1.Notice
	seen   map[noticeKey]bool
	byKind map[jackpotv1.NoticeKind]int
}

// noticeKey is equal for notices that repeat each other.
type noticeKey struct {
	kind  jackpotv1.NoticeKind
	topic string
}

// noArm is the arm of a notice that concerns the whole study.
const noArm = -1

func (n *notices) wants(key noticeKey) bool {
	limit := maxOtherNotices
	if key.kind == jackpotv1.NoticeKind_NOTICE_KIND_ERROR {
		limit = maxErrorNotices
	}
	return n.byKind[key.kind] < limit && !n.seen[key]
}

func (n *notices) dropKind(kind jackpotv1.NoticeKind) {
	n.list = slices.DeleteFunc(slices.Clone(n.list), func(notice *jackpotv1.Notice) bool { return notice.GetKind() == kind })
	maps.DeleteFunc(n.seen, func(key noticeKey, _ bool) bool { return key.kind == kind })
	delete(n.byKind, kind)
}

// applyNotice leaves out the notices of arms that were dropped or mended since.
func (s *stored) applyNotice(event *storev1.Event) error {
	notice, n := event.GetNotice(), &s.notices
	if event.NoticeArm != nil {
		if err := s.checkArm(event.GetNoticeArm()); err != nil || s.arms[event.GetNoticeArm()].Dropped {
			return err
		}
	}
	if n.seen == nil {
		n.seen, n.byKind = map[noticeKey]bool{}, map[jackpotv1.NoticeKind]int{}
	}
	n.list = append(n.list, notice)
	n.seen[noticeKey{notice.GetKind(), event.GetNoticeTopic()}] = true
	n.byKind[notice.GetKind()]++
	return nil
}

// notify tells the user, unless a notice of that kind and topic already has.
func (s *Study) notify(arm int, topic string, notice *jackpotv1.Notice) {
	if !s.notices.wants(noticeKey{notice.GetKind(), topic}) || arm != noArm && s.arms[arm].Dropped {
		return
	}
	protocol.ClipNotice(notice)
	event := &storev1.Event{Change: &storev1.Event_Notice{Notice: notice}, NoticeTopic: topic}
	if arm != noArm {
		notice.Arm, event.NoticeArm = s.arms[arm].Def.GetName(), new(int32(arm))
	}
	s.emit(event)
	if s.siblings != nil {
		notice = proto.CloneOf(notice)
		notice.Instance = s.record.GetInstance().GetName()
		s.siblings.set.notify(arm, topic, notice)
	}
}

// hint points out a likely mistake, once for a whole grid. An empty text is none.
func (s *Study) hint(arm int, text string) {
	if text != "" {
		s.notify(arm, s.hintTopic(arm, text), &jackpotv1.Notice{Kind: jackpotv1.NoticeKind_NOTICE_KIND_HINT, Text: text})
	}
}

func (s *stored) hintTopic(arm int, text string) string {
	if arm == noArm {
		return protocol.Clip(text)
	}
	return s.arms[arm].Family + "\n" + protocol.Clip(text)
}

// blame reports an error of an arm that the coordinator has found itself.
func (s *Study) blame(arm int, text string) {
	s.notify(arm, s.hintTopic(arm, text), &jackpotv1.Notice{Kind: jackpotv1.NoticeKind_NOTICE_KIND_ERROR, Text: text})
}

// complain reports a fault of a worker, once for each topic.
func (s *Study) complain(worker *Worker, arm int, topic, text string) {
	s.notify(arm, worker.Name+"\n"+topic, &jackpotv1.Notice{Kind: jackpotv1.NoticeKind_NOTICE_KIND_WORKER, Worker: worker.Name, Text: text})
}

// passOnNotices keeps an arm's first error, and a grid's hints.
func (s *Study) passOnNotices(worker *Worker, a *arm, reported []*jackpotv1.Notice) {
	for _, notice := range reported {
		topic := a.Def.GetName()
		if notice.GetKind() != jackpotv1.NoticeKind_NOTICE_KIND_ERROR {
			notice.Kind, topic = jackpotv1.NoticeKind_NOTICE_KIND_HINT, s.hintTopic(a.number, notice.GetText())
		}
		notice.Worker = worker.Name
		s.notify(a.number, topic, notice)
	}
}
