package store

import (
	"slices"

	bolt "go.etcd.io/bbolt"

	"github.com/jackpot-search/jackpot/internal/redact"
	"github.com/jackpot-search/jackpot/internal/spec"
	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// OutlineOf summarizes a study that needs the solutions with the given hashes.
func OutlineOf(record *storev1.Study, solutions []string) *storev1.Outline {
	outline := &storev1.Outline{Id: record.GetId(), Name: record.GetName(), RequestId: record.GetRequestId(), Files: slices.Clone(solutions), Set: record.GetSet(), Position: record.GetPosition()}
	for _, input := range spec.AllFiles(record.GetSpec()) {
		outline.Files = append(outline.Files, input.GetSha256())
	}
	if final := record.GetFinalStatus(); final != nil {
		brief := &jackpotv1.StudyStatus{}
		for field, value := range final.ProtoReflect().Range {
			if !field.IsList() {
				brief.ProtoReflect().Set(field, value)
			}
		}
		outline.FinalStatus = redact.OfStudy(record).Status(brief)
	}
	return outline
}

// Outlines returns every study's outline.
func (s *Store) Outlines() (outlines []*storev1.Outline, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		return tx.Bucket(outlinesBucket).ForEach(func(key, value []byte) error {
			outlines = append(outlines, &storev1.Outline{})
			return s.unmarshal(key, value, outlines[len(outlines)-1])
		})
	})
	return outlines, err
}
