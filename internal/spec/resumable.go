package spec

import jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"

// Resumable reports whether a study would go on under the same spec: it was stopped, it failed, or it
// is a set that has budget left for the instances that failed.
func Resumable(status *jackpotv1.StudyStatus) bool {
	return status.GetState() == jackpotv1.State_STATE_STOPPED || status.GetState() == jackpotv1.State_STATE_FAILED ||
		status.GetEndReason() == jackpotv1.EndReason_END_REASON_INSTANCES && status.GetSet().GetFailed() > 0
}
