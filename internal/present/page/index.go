package page

import (
	"cmp"
	"io"
	"slices"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const (
	studiesPerPage = 100
	mostWorkers    = 100
)

// indexView is what index.html shows.
type indexView struct {
	frame
	pager
	Studies                 []*jackpotv1.Study
	AllStudies, Running     int
	Workers                 []*jackpotv1.WorkerStatus
	AllWorkers, MoreWorkers int
	Slots, BusySlots        int64
}

// Index writes one page of the studies, running ones first, and the workers, those with errors first.
func Index(w io.Writer, studies []*jackpotv1.Study, workers []*jackpotv1.WorkerStatus, number int) error {
	view := indexView{frame: frame{Title: "Studies", Live: true}, AllStudies: len(studies), AllWorkers: len(workers)}

	var active, ended []*jackpotv1.Study
	for _, study := range studies {
		if running(study.GetStatus()) {
			active = append(active, study)
		} else {
			ended = append(ended, study)
		}
	}
	view.Running = len(active)
	view.Studies, view.pager = paginate(slices.Concat(active, ended), studiesPerPage, number)

	for _, worker := range workers {
		view.Slots, view.BusySlots = view.Slots+int64(worker.GetSlots()), view.BusySlots+int64(worker.GetBusySlots())
	}
	view.Workers, view.MoreWorkers = head(slices.SortedStableFunc(slices.Values(workers), func(a, b *jackpotv1.WorkerStatus) int {
		return cmp.Compare(min(b.GetErrors(), 1), min(a.GetErrors(), 1))
	}), mostWorkers)
	return templates().ExecuteTemplate(w, "index.html", view)
}
