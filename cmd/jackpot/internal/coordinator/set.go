package coordinator

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/output"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// AddInstances fetches the instances that did not fit into a set's message.
func (c *Connection) AddInstances(ctx context.Context, study *jackpotv1.Study) error {
	for study.GetNextInstancesToken() != "" {
		page, err := c.Studies.ListInstances(ctx, &jackpotv1.ListInstancesRequest{PageToken: study.GetNextInstancesToken()})
		if err != nil {
			return err
		}
		study.Status.Instances, study.NextInstancesToken = append(study.Status.Instances, page.GetInstances()...), page.GetNextPageToken()
	}
	return nil
}

// InstanceAnswer is Answer for an instance of a set.
func InstanceAnswer(instance *jackpotv1.InstanceStatus) string {
	return cmp.Or(instance.GetBest().GetSolutionSha256(), instance.GetAnswerSha256())
}

// SaveSet writes the solution of each instance that has one into a folder, and returns how many.
func (c *Connection) SaveSet(ctx context.Context, set *jackpotv1.Study, folder string) (written int, err error) {
	const atOnce = 16
	var group errgroup.Group // One failure must not keep the other solutions from being written.
	group.SetLimit(atOnce)
	for _, instance := range set.GetStatus().GetInstances() {
		if hash := InstanceAnswer(instance); hash != "" && folder != "" {
			written++
			group.Go(func() error { return c.saveInstance(ctx, instance, hash, folder) })
		}
	}
	return written, group.Wait()
}

// saveInstance brings the instance's best up to date where that has been beaten meanwhile.
func (c *Connection) saveInstance(ctx context.Context, instance *jackpotv1.InstanceStatus, hash, folder string) error {
	if !filepath.IsLocal(instance.GetName()) {
		return fmt.Errorf("the name of instance %q leads out of %s", instance.GetName(), folder)
	}
	path := output.SolutionPath(folder, instance.GetName())
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	err := c.saveFile(ctx, hash, path)
	if status.Code(err) != codes.NotFound {
		return err
	}
	study, err := c.Get(ctx, instance.GetStudy())
	if err == nil {
		study, err = c.Save(ctx, study, Files{Solution: path})
		instance.Best = study.GetStatus().GetBest()
	}
	return err
}
