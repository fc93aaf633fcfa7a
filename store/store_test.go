package store

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	bolt "go.etcd.io/bbolt"
	"google.golang.org/protobuf/proto"

	"github.com/jackpot-search/jackpot/internal/must"
	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// open checks the store once more as the test ends.
func open(t testing.TB, dir string) *Store {
	t.Helper()
	s, err := Open(dir, Options{})
	must.Succeed(t, err)
	t.Cleanup(func() { must.Succeed(t, errors.Join(s.check(true), s.Close(), s.checkPages(true))) })
	return s
}

func putEmpty(batch *Batch, id uint64) {
	record := &storev1.Study{Id: id, Name: "study"}
	batch.PutStudy(record, OutlineOf(record, nil))
}

func noise(seed byte, size int) []byte {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(content)
	return content
}

func results(number int64, pulls int) *storev1.Event {
	closed := &storev1.Closed{Number: number}
	for i := range pulls {
		closed.Outcomes = append(closed.Outcomes, jackpotv1.Outcome_OUTCOME_OK)
		closed.Values, closed.Seconds = append(closed.Values, float64(i)), append(closed.Seconds, 1)
	}
	return &storev1.Event{Change: &storev1.Event_Closed{Closed: closed}}
}

func readFile(s *Store, hash string) (content []byte, err error) {
	err = s.ReadFile(hash, func(chunk []byte) error {
		content = append(content, chunk...)
		return nil
	})
	return content, err
}

// contents reads all of a store.
func contents(s *Store) (all []byte, err error) {
	outlines, err := s.Outlines()
	if err != nil {
		return nil, err
	}
	for _, outline := range outlines {
		record, err := s.Study(outline.GetId())
		if err != nil {
			return nil, err
		}
		all, _ = proto.MarshalOptions{}.MarshalAppend(all, record)
		for block, err := range s.Log(record.GetId(), 0) {
			if err != nil {
				return nil, err
			}
			all, _ = proto.MarshalOptions{}.MarshalAppend(all, block)
		}
	}
	files, err := s.Files()
	for _, file := range files {
		content, err := readFile(s, file.Hash)
		if err != nil {
			return nil, err
		}
		all = append(all, content...)
	}
	return all, err
}

// sample returns the file of a small closed store, and its contents.
func sample(t testing.TB) (file, all []byte) {
	dir := t.TempDir()
	s, err := Open(dir, Options{})
	must.Succeed(t, err)
	for id := range uint64(3) {
		var batch Batch
		putEmpty(&batch, id)
		batch.PutFile(Hash(noise(byte(id), 6000)), noise(byte(id), 6000))
		for number := range int64(20) {
			batch.Append(id, []*storev1.Event{results(number, 40)})
		}
		must.Succeed(t, s.Commit(&batch))
	}
	all, err = contents(s)
	must.Succeed(t, err)
	var size int64
	must.Succeed(t, s.view(func(tx *bolt.Tx) error { size = tx.Size(); return nil }))
	must.Succeed(t, s.Close())
	file, err = os.ReadFile(filepath.Join(dir, FileName))
	must.Succeed(t, err)
	return file[:size], all
}

// openDamaged opens a changed copy of a sample: it must give the same contents, or be refused untouched.
func openDamaged(t *testing.T, file, want []byte) (refused bool) {
	t.Helper()
	dir := t.TempDir()
	must.Succeed(t, os.WriteFile(filepath.Join(dir, FileName), file, 0o600))
	s, err := Open(dir, Options{})
	if err != nil {
		after, _ := os.ReadFile(filepath.Join(dir, FileName))
		if !errors.Is(err, ErrDamaged) && !strings.Contains(err.Error(), "newer jackpot") || !bytes.Equal(after, file) {
			t.Fatalf("the error is %q, and the file is unchanged: %t", err, bytes.Equal(after, file))
		}
		return true
	}
	defer s.Close()
	if got, err := contents(s); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("damage got past Open: %v", err)
	}
	return false
}

func TestDamageIsReportedAndNeverRead(t *testing.T) {
	file, want := sample(t)
	if openDamaged(t, file, want) {
		t.Fatal("a whole store is refused")
	}
	page, refusals := os.Getpagesize(), 0
	random := rand.New(rand.NewPCG(1, 1))
	for start := 0; start < len(file); start += page {
		if !openDamaged(t, file[:start], want) || !openDamaged(t, file[:start+100], want) {
			t.Fatalf("a store cut at %d opens", start)
		}
		zeroed := bytes.Clone(file)
		clear(zeroed[start : start+page])
		openDamaged(t, zeroed, want)
		for _, offset := range []int{random.IntN(16), 16 + random.IntN(16), random.IntN(200), random.IntN(page)} {
			flipped := bytes.Clone(file)
			flipped[start+offset] ^= 1 << random.IntN(8)
			if openDamaged(t, flipped, want) {
				refusals++
			}
		}
	}
	if refusals == 0 {
		t.Fatal("no flipped bit was noticed")
	}
}

func FuzzDamage(f *testing.F) {
	file, want := sample(f)
	f.Add(uint32(20_000), []byte{0xff})
	f.Fuzz(func(t *testing.T, offset uint32, garbage []byte) {
		damaged := bytes.Clone(file)
		copy(damaged[int(offset)%len(file):], garbage)
		openDamaged(t, damaged, want)
	})
}

func TestNewerFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	s, err := Open(dir, Options{})
	must.Succeed(t, err)
	must.Succeed(t, s.update(func(tx *bolt.Tx) error { return tx.Bucket(metaBucket).Put(formatKey, []byte("3")) }))
	must.Succeed(t, s.Close())
	for _, options := range []Options{{}, {Brief: true}} {
		if _, err := Open(dir, options); err == nil || !strings.Contains(err.Error(), "has format 3") {
			t.Fatal(err)
		}
	}
}

func TestStoreInUseIsRefused(t *testing.T) {
	dir := t.TempDir()
	if _, err := Open(dir, Options{Brief: true}); !errors.Is(err, ErrNoStore) {
		t.Fatal(err)
	}
	s := open(t, dir)
	for _, options := range []Options{{}, {Brief: true}} {
		if _, err := Open(dir, options); !errors.Is(err, ErrInUse) {
			t.Fatal(err)
		}
	}
	must.Succeed(t, s.claim.renew()) // The refused ones left the claim alone.
}

func TestAnotherHostsClaim(t *testing.T) {
	dir := t.TempDir()
	other := filepath.Join(dir, claimPrefix+"elsewhere")
	must.Succeed(t, os.WriteFile(other, nil, 0o600))
	if _, err := Open(dir, Options{}); !errors.Is(err, ErrInUse) || !strings.Contains(err.Error(), "elsewhere") {
		t.Fatalf("a live claim: %v", err)
	}

	must.Succeed(t, os.Chtimes(other, time.Time{}, time.Now().Add(-2*claimLife)))
	s := open(t, dir)

	// This holder is now paused for long, and another host removes its claim.
	must.Succeed(t, os.Remove(s.claim.file.Name()))
	s.claim.mu.Lock()
	s.claim.renewed = time.Now().Add(-claimLife)
	s.claim.mu.Unlock()
	var batch Batch
	putEmpty(&batch, 1)
	if err := s.Commit(&batch); err == nil {
		t.Fatal("a holder wrote after losing its claim")
	}
}

func TestUsersFilesBesideTheStoreAreNoClaims(t *testing.T) {
	dir := t.TempDir()
	old, recent := filepath.Join(dir, "owner.csv"), filepath.Join(dir, "owner.txt")
	must.Succeed(t, errors.Join(os.WriteFile(old, []byte("data"), 0o600), os.WriteFile(recent, nil, 0o600)))
	must.Succeed(t, os.Chtimes(old, time.Time{}, time.Now().Add(-2*claimLife)))
	open(t, dir)
	if _, err := os.Stat(old); err != nil {
		t.Errorf("opening the store removed a user's file: %v", err)
	}
}

func TestLogKeepsOrderAcrossBlocksAndCommits(t *testing.T) {
	s := open(t, t.TempDir())
	var batch Batch
	putEmpty(&batch, 7)
	putEmpty(&batch, 8)
	batch.Append(7, []*storev1.Event{results(0, blockEntries), results(1, 0), results(2, blockEntries), results(3, 1)})
	batch.Append(8, []*storev1.Event{results(99, 1)})
	batch.Append(7, []*storev1.Event{results(4, 1)})
	batch.DeleteStudy(8)
	must.Succeed(t, s.Commit(&batch))

	next, blocks := int64(0), 0
	for block, err := range s.Log(7, 0) {
		must.Succeed(t, err)
		blocks++
		for _, event := range block.GetEvents() {
			if event.GetClosed().GetNumber() != next {
				t.Fatalf("event %d is %d", next, event.GetClosed().GetNumber())
			}
			next++
		}
	}
	if _, err := s.readBlocks(8, 0); next != 5 || blocks != 4 || !errors.Is(err, ErrNoStudy) {
		t.Fatalf("%d events in %d blocks, and the deleted study gives %v", next, blocks, err)
	}
}

func TestFilesArriveWhole(t *testing.T) {
	s := open(t, t.TempDir())
	for _, size := range []int{0, 1, chunkBytes, chunkBytes + 1, writeBytes, writeBytes + 1} {
		want := noise(1, size)
		for range 2 { // The second copy is dropped.
			blob, err := s.WriteBlob(bytes.NewReader(want))
			must.Succeed(t, err)
			var batch Batch
			batch.NameBlob(blob)
			must.Succeed(t, s.Commit(&batch))
		}
		if got, err := readFile(s, Hash(want)); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("%d bytes came back as %d: %v", size, len(got), err)
		}
		var batch Batch
		batch.DeleteFile(Hash(want))
		must.Succeed(t, s.Commit(&batch))
		if _, err := readFile(s, Hash(want)); !errors.Is(err, ErrNoFile) || chunks(t, s) != 0 {
			t.Fatalf("a deleted file gives %v, and leaves %d chunks", err, chunks(t, s))
		}
	}
}

func chunks(t *testing.T, s *Store) (count int) {
	must.Succeed(t, s.view(func(tx *bolt.Tx) error { count = tx.Bucket(blobsBucket).Stats().KeyN; return nil }))
	return count
}

func TestUnfinishedUploadsLeaveNothing(t *testing.T) {
	dir := t.TempDir()
	s, err := Open(dir, Options{})
	must.Succeed(t, err)
	_, err = s.WriteBlob(io.MultiReader(bytes.NewReader(noise(1, writeBytes+1)), iotest.ErrReader(io.ErrClosedPipe)))
	if !errors.Is(err, io.ErrClosedPipe) || chunks(t, s) != 0 {
		t.Fatalf("a broken upload gives %v, and leaves %d chunks", err, chunks(t, s))
	}
	_, err = s.WriteBlob(strings.NewReader("the coordinator dies before it names this"))
	must.Succeed(t, errors.Join(err, s.Close()))
	if left := chunks(t, open(t, dir)); left != 0 {
		t.Fatalf("%d chunks are left", left)
	}
}

func TestCommitOnAFullDiskStoresNothingAndCanBeRepeated(t *testing.T) {
	s := open(t, t.TempDir())
	var batch Batch
	putEmpty(&batch, 1)
	batch.Append(1, []*storev1.Event{results(1, blockEntries)})
	s.db.MaxSize = 128 << 10
	if err := s.Commit(&batch); err == nil {
		t.Fatal("the batch fits")
	}
	if all, err := contents(s); err != nil || len(all) != 0 {
		t.Fatalf("%d bytes are stored: %v", len(all), err)
	}
	s.db.MaxSize = 0
	must.Succeed(t, s.Commit(&batch))
	if blocks, err := s.readBlocks(1, 0); err != nil || len(blocks) != 1 {
		t.Fatalf("%d blocks: %v", len(blocks), err)
	}
}

// To the store, an attempt whose last sync failed looks like one that succeeded.
func TestRepeatOfACommitThatLandedChangesNothing(t *testing.T) {
	s := open(t, t.TempDir())
	content := noise(1, chunkBytes)
	blob, err := s.WriteBlob(bytes.NewReader(content))
	must.Succeed(t, err)
	var batch Batch
	putEmpty(&batch, 1)
	batch.Append(1, []*storev1.Event{results(1, 1)})
	batch.NameBlob(blob)
	must.Succeed(t, s.Commit(&batch))
	if _, err := s.WriteBlob(iotest.ErrReader(io.ErrUnexpectedEOF)); err == nil {
		t.Fatal("a broken upload is stored")
	}
	must.Succeed(t, s.Commit(&batch))
	if blocks, err := s.readBlocks(1, 0); err != nil || len(blocks) != 1 {
		t.Errorf("%d blocks: %v", len(blocks), err)
	}
	if stored, err := readFile(s, blob.Hash); err != nil || !bytes.Equal(stored, content) {
		t.Errorf("%d bytes of the file are left: %v", len(stored), err)
	}
}

func TestSnapshotOpensAsAStore(t *testing.T) {
	file, want := sample(t)
	dir := t.TempDir()
	must.Succeed(t, os.WriteFile(filepath.Join(dir, FileName), file, 0o600))
	snapshot, err := open(t, dir).Snapshot()
	must.Succeed(t, err)
	defer snapshot.Close()
	copied, err := io.ReadAll(snapshot)
	must.Succeed(t, err)
	if openDamaged(t, copied, want) {
		t.Fatal("the snapshot is refused")
	}
}

func TestBriefOpenReadsNoHistoryUntilItWrites(t *testing.T) {
	file, _ := sample(t)
	block, err := proto.Marshal(results(7, 40))
	must.Succeed(t, err)
	damaged, dir := bytes.ReplaceAll(file, block, make([]byte, len(block))), t.TempDir()
	must.Succeed(t, os.WriteFile(filepath.Join(dir, FileName), damaged, 0o600))
	s, err := Open(dir, Options{Brief: true})
	must.Succeed(t, err)
	defer s.Close()
	_, err = s.Study(1)
	must.Succeed(t, err)
	var batch Batch
	batch.DeleteStudy(1)
	if _, readErr := contents(s); !errors.Is(readErr, ErrDamaged) || !errors.Is(s.Commit(&batch), ErrDamaged) {
		t.Fatalf("a damaged log gives %v, or the store was written", readErr)
	}
}

func TestRemovedStoreIsReadButNeverWritten(t *testing.T) {
	dir := t.TempDir()
	s, err := Open(dir, Options{})
	must.Succeed(t, errors.Join(err, os.RemoveAll(dir)))
	defer s.Close()
	var batch Batch
	putEmpty(&batch, 1)
	if err := s.Commit(&batch); !Permanent(err) {
		t.Fatal(err)
	}
	snapshot, err := s.Snapshot()
	must.Succeed(t, errors.Join(err, snapshot.Close()))
}

func TestMigrationIsAllOrNothing(t *testing.T) {
	dir := t.TempDir()
	s, err := Open(dir, Options{})
	must.Succeed(t, err)
	old := &storev1.Study{
		Id:   1,
		Spec: &jackpotv1.StudySpec{Arms: []*jackpotv1.Arm{{Name: "a", Grid: []*jackpotv1.Axis{{Key: "k", Values: []string{"1", "2"}}}}}},
		FinalStatus: &jackpotv1.StudyStatus{
			Best: &jackpotv1.Best{SolutionSha256: "best"}, Arms: []*jackpotv1.ArmStatus{{Name: "a/k=1"}, {Name: "dropped"}},
		},
	}
	var batch Batch
	batch.PutStudy(old, nil)
	putEmpty(&batch, 2)
	batch.add(func(tx *bolt.Tx) error {
		studies := tx.Bucket(studiesBucket)
		return errors.Join(put(studies, keyOf(2), []byte("no record")), tx.DeleteBucket(outlinesBucket), tx.Bucket(metaBucket).Put(formatKey, []byte("1")))
	})
	must.Succeed(t, s.Commit(&batch))
	if err := s.migrate(); !errors.Is(err, ErrDamaged) {
		t.Fatal(err)
	}
	if found, err := s.readFormat(); found != 1 || err != nil {
		t.Fatalf("a failed migration leaves format %d: %v", found, err)
	}
	must.Succeed(t, s.update(func(tx *bolt.Tx) error { return putMessage(tx.Bucket(studiesBucket), keyOf(2), &storev1.Study{Id: 2}) }))
	must.Succeed(t, s.Close())

	s, err = Open(dir, Options{Brief: true})
	must.Succeed(t, err)
	defer s.Close()
	record, err := s.Study(1)
	must.Succeed(t, err)
	outlines, err := s.Outlines()
	must.Succeed(t, err)
	arms := record.GetFinalStatus().GetArms()
	if !record.GetWideSeeds() || !record.GetFinalStatus().GetBest().GetConfirmed() || arms[0].GetFamily() != "a" || arms[1].GetFamily() != "dropped" {
		t.Error(record)
	}
	if len(outlines) != 2 || outlines[0].GetFiles()[0] != "best" || outlines[1].GetFinalStatus() != nil {
		t.Error(outlines)
	}
}
