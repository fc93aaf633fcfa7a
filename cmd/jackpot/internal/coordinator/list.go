package coordinator

import (
	"context"
	"regexp"
	"slices"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const listPageSize = 1000

// keptName matches the names under which --fresh keeps earlier studies.
var keptName = regexp.MustCompile(`^(.+)\.[1-9][0-9]*$`)

// AllStudies lists the studies by name, without their details.
func (c *Connection) AllStudies(ctx context.Context) ([]*jackpotv1.Study, error) {
	return allPages(func(token string) ([]*jackpotv1.Study, string, error) {
		page, err := c.Studies.ListStudies(ctx, &jackpotv1.ListStudiesRequest{PageSize: listPageSize, PageToken: token})
		return page.GetStudies(), page.GetNextPageToken(), err
	})
}

// AllWorkers lists the attached workers by name.
func (c *Connection) AllWorkers(ctx context.Context) ([]*jackpotv1.WorkerStatus, error) {
	return allPages(func(token string) ([]*jackpotv1.WorkerStatus, string, error) {
		page, err := c.Studies.ListWorkers(ctx, &jackpotv1.ListWorkersRequest{PageSize: listPageSize, PageToken: token})
		return page.GetWorkers(), page.GetNextPageToken(), err
	})
}

func allPages[T any](fetch func(token string) (items []T, next string, err error)) ([]T, error) {
	var all []T
	for token := ""; ; {
		items, next, err := fetch(token)
		if err != nil {
			return nil, err
		}
		if all, token = append(all, items...), next; token == "" {
			return all, nil
		}
	}
}

// Current leaves out the studies that a fresh start has put aside: to a user who ran one portfolio
// twice, there is still only one study.
func Current(studies []*jackpotv1.Study) []*jackpotv1.Study {
	names := map[string]bool{}
	for _, study := range studies {
		names[study.GetName()] = true
	}
	return slices.DeleteFunc(slices.Clone(studies), func(study *jackpotv1.Study) bool {
		match := keptName.FindStringSubmatch(study.GetName())
		return match != nil && names[match[1]] && !Running(study)
	})
}

// Running reports whether a study has yet to end.
func Running(study *jackpotv1.Study) bool {
	return study.GetStatus().GetState() == jackpotv1.State_STATE_RUNNING
}

// Get returns a study with its spec.
func (c *Connection) Get(ctx context.Context, name string) (*jackpotv1.Study, error) {
	return c.Refresh(ctx, &jackpotv1.Study{Name: name})
}

// Refresh is Get for a study that was seen before, even where another has taken its name since.
func (c *Connection) Refresh(ctx context.Context, study *jackpotv1.Study) (*jackpotv1.Study, error) {
	study, err := c.Studies.GetStudy(ctx, &jackpotv1.GetStudyRequest{Name: study.GetName(), Id: study.GetId()})
	if err != nil {
		return nil, err
	}
	return study, c.addArms(ctx, study)
}

// Stop stops a study that was seen before, and returns it once its last results are stored.
func (c *Connection) Stop(ctx context.Context, study *jackpotv1.Study) (*jackpotv1.Study, error) {
	study, err := c.Studies.StopStudy(ctx, &jackpotv1.StopStudyRequest{Name: study.GetName(), Id: study.GetId()})
	if err != nil {
		return nil, err
	}
	return study, c.addArms(ctx, study)
}

// addArms fetches the arms that did not fit into a study's message.
func (c *Connection) addArms(ctx context.Context, study *jackpotv1.Study) error {
	for study.GetNextArmsToken() != "" {
		page, err := c.Studies.ListArms(ctx, &jackpotv1.ListArmsRequest{PageToken: study.GetNextArmsToken()})
		if err != nil {
			return err
		}
		study.Status.Arms, study.NextArmsToken = append(study.Status.Arms, page.GetArms()...), page.GetNextPageToken()
	}
	return nil
}
