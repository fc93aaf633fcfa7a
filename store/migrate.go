package store

import (
	"fmt"
	"strconv"

	bolt "go.etcd.io/bbolt"

	"github.com/jackpot-search/jackpot/internal/spec"
	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// migrate brings a store of format 1 to format 2, in one transaction. Logs stay as they are.
func (s *Store) migrate() error {
	err := s.update(func(tx *bolt.Tx) error {
		if _, err := tx.CreateBucket(outlinesBucket); err != nil {
			return err
		}
		// Each study has a log, and a bucket must not change while it is iterated.
		err := tx.Bucket(logsBucket).ForEachBucket(func(key []byte) error {
			record := &storev1.Study{}
			if err := s.unmarshal(key, tx.Bucket(studiesBucket).Get(key), record); err != nil {
				return err
			}
			upgrade(record)
			final := record.GetFinalStatus()
			solutions := []string{final.GetBest().GetSolutionSha256(), final.GetBest().GetGiven().GetSolutionSha256(), final.GetAnswerSha256()}
			return putStudy(tx, record, OutlineOf(record, solutions))
		})
		if err != nil {
			return err
		}
		return tx.Bucket(metaBucket).Put(formatKey, []byte(strconv.Itoa(format)))
	})
	if err != nil {
		return fmt.Errorf("convert %s from format 1 to format %d: %w", s.path, format, err)
	}
	return nil
}

func upgrade(record *storev1.Study) {
	record.WideSeeds = true
	final := record.GetFinalStatus()
	if final.GetBest() != nil {
		final.Best.Confirmed = true
	}
	byName := map[string]*jackpotv1.ArmStatus{}
	for _, arm := range final.GetArms() {
		arm.Family, byName[arm.GetName()] = arm.GetName(), arm
	}
	// An arm that was dropped, or whose spec no longer expands, stays a family of its own.
	arms, _ := spec.Expand(record.GetSpec())
	for _, arm := range arms {
		if status := byName[arm.Def.GetName()]; status != nil {
			status.Family = arm.Family
		}
	}
}
