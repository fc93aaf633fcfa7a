package study

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/jackpot-search/jackpot/internal/present/wording"
	"github.com/jackpot-search/jackpot/internal/spec"
	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// These bounds keep a status within one gRPC message.
const (
	maxErrorNotices = 120
	maxOtherNotices = 40 // of each kind
	maxTextBytes    = 1 << 10
	maxOutputBytes  = 3 << 10
)

type notices struct {
	list   []*jackpotv1.Notice
	seen   map[noticeKey]bool
	byKind map[jackpotv1.NoticeKind]int
}

type noticeKey struct {
	kind          jackpotv1.NoticeKind
	subject, text string
}

// randomNumber is the part of a temporary path that differs each time that a worker names one.
var randomNumber = regexp.MustCompile(`[0-9]{5,}`)

// keyOf makes repeats equal: an arm's errors, a grid's hints, and a worker's complaints.
func keyOf(notice *jackpotv1.Notice) noticeKey {
	switch kind := notice.GetKind(); kind {
	case jackpotv1.NoticeKind_NOTICE_KIND_ERROR:
		return noticeKey{kind: kind, subject: notice.GetArm()}
	case jackpotv1.NoticeKind_NOTICE_KIND_WORKER:
		return noticeKey{kind: kind, subject: notice.GetWorker(), text: randomNumber.ReplaceAllString(notice.GetText(), "")}
	default:
		family, _, _ := strings.Cut(notice.GetArm(), "/")
		return noticeKey{kind: kind, subject: family, text: notice.GetText()}
	}
}

func (n *notices) wants(notice *jackpotv1.Notice) bool {
	limit := maxOtherNotices
	if notice.GetKind() == jackpotv1.NoticeKind_NOTICE_KIND_ERROR {
		limit = maxErrorNotices
	}
	return n.byKind[notice.GetKind()] < limit && !n.seen[keyOf(notice)]
}

func (n *notices) add(notice *jackpotv1.Notice) {
	if n.seen == nil {
		n.seen, n.byKind = map[noticeKey]bool{}, map[jackpotv1.NoticeKind]int{}
	}
	n.list = append(n.list, notice)
	n.seen[keyOf(notice)] = true
	n.byKind[notice.GetKind()]++
}

func (s *Study) notify(notice *jackpotv1.Notice) {
	notice.Text, notice.Command = Clip(notice.GetText()), Clip(notice.GetCommand())
	if extra := len(notice.GetOutput()) - maxOutputBytes; extra > 0 {
		notice.Output = "…" + strings.ToValidUTF8(notice.GetOutput()[extra:], "")
	}
	if s.notices.wants(notice) {
		s.emit(&storev1.Event{Change: &storev1.Event_Notice{Notice: notice}})
	}
}

// Clip shortens a worker's text to what a status may carry.
func Clip(text string) string {
	if len(text) <= maxTextBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxTextBytes], "") + "…"
}

func (s *Study) passOnNotices(worker *Worker, a *arm, reported []*jackpotv1.Notice) {
	for _, notice := range reported {
		if notice.GetKind() != jackpotv1.NoticeKind_NOTICE_KIND_ERROR {
			notice.Kind = jackpotv1.NoticeKind_NOTICE_KIND_HINT
		}
		notice.Arm, notice.Worker = a.Def.GetName(), worker.Name
		s.notify(notice)
	}
}

func (s *Study) warnOfConstantArm(a *arm, valuesBefore int64) {
	const enoughSeeds = 10
	if valuesBefore >= enoughSeeds || a.ok < enoughSeeds || a.top != a.bottom || a.Improver || spec.KindOf(a.Def) == spec.Solver {
		return
	}
	s.notify(&jackpotv1.Notice{
		Kind: jackpotv1.NoticeKind_NOTICE_KIND_HINT, Arm: a.Def.GetName(),
		Text: fmt.Sprintf("%d seeds gave the same value: the solver may ignore its seed, or need an option that makes it random", enoughSeeds),
	})
}

func (s *Study) warnOfShortBudget() {
	if s.recommender == nil || !s.Open() {
		return
	}
	needed, limit := s.recommender.PullsNeeded(), s.budget.GetPulls()
	var text string
	switch {
	case needed == 0 || s.costIsPulls && needed <= limit:
		return
	case limit > 0 && needed > limit:
		text = fmt.Sprintf("%s needs %d pulls for its guarantee and the budget has %d, so its answer will not be certified", s.policyName(), needed, limit)
	default:
		text = fmt.Sprintf("%s needs %d pulls for its guarantee; if the budget ends sooner, its answer will not be certified", s.policyName(), needed)
	}
	s.notify(&jackpotv1.Notice{Kind: jackpotv1.NoticeKind_NOTICE_KIND_HINT, Text: text})
}

// A resident's first answer is overdue after this many seconds, or fewer where the study ends.
const silenceSeconds, closingSilenceSeconds = 10.0, 1.0

// warnOfSilentResidents speaks for a worker, which reports nothing while a pull runs.
func (s *Study) warnOfSilentResidents(patience float64) {
	for _, lease := range s.leases {
		if a := &s.arms[lease.Arm]; a.mayStaySilent() && lease.started && s.crew.now-lease.startedAt >= patience {
			s.notify(&jackpotv1.Notice{Kind: jackpotv1.NoticeKind_NOTICE_KIND_HINT, Arm: a.Def.GetName(), Text: wording.SilentResident})
		}
	}
}
