package faults

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/jackpot-search/jackpot/internal/must"
	_ "github.com/jackpot-search/jackpot/proto/jackpot/store/v1" // Its descriptors are walked too.
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

func TestNoPointInTimeIsSentOrStored(t *testing.T) {
	moment := regexp.MustCompile(`(^|_)(time|timestamp|date|deadline|at|since|until|expires|expiry|created|updated|unix|epoch)$`)
	durations := 0
	var walk func(protoreflect.MessageDescriptors)
	walk = func(messages protoreflect.MessageDescriptors) {
		for i := range messages.Len() {
			walk(messages.Get(i).Messages())
			fields := messages.Get(i).Fields()
			for j := range fields.Len() {
				field := fields.Get(j)
				if moment.MatchString(string(field.Name())) || field.Message() != nil && field.Message().Name() == "Timestamp" {
					t.Errorf("%s looks like a point in time: send seconds from now", field.FullName())
				}
				if strings.Contains(string(field.Name()), "seconds") {
					durations++
				}
			}
		}
	}
	for file := range protoregistry.GlobalFiles.RangeFiles {
		if strings.HasPrefix(string(file.Package()), "jackpot.") {
			walk(file.Messages())
		}
	}
	if durations == 0 {
		t.Error("the walk met none of the fields that hold times")
	}
}

func TestCertificatesHoldWhateverTheClockSays(t *testing.T) {
	const year = 365 * 24 * time.Hour
	coordinator := newScene(t, "pulls: 1", "").Serve()
	for _, skew := range []time.Duration{-50 * year, -time.Hour, time.Hour, 200 * year} {
		studies, token := dialPlainly(t, coordinator, skew)
		if _, err := studies.ListStudies(metadata.NewOutgoingContext(t.Context(), token), &pb.ListStudiesRequest{}); err != nil {
			t.Errorf("with a clock that is off by %v: %v", skew, err)
		}
	}
}

// Linux has one wall clock, but a time namespace moves the monotonic one, by which jackpot measures.
// To a restarted coordinator, a jump of the wall clock shows only in the times of its files.
func TestClocksThatDifferOrJumpHaveNoEffect(t *testing.T) {
	s := newScene(t, "pulls: 4, time: 30m, compute: 30m", "pass all; answer")
	ahead := func(seconds string, args ...string) []string {
		return append([]string{"--map-root-user", "--time", "--monotonic", seconds, "--boottime", seconds, "jackpot"}, args...)
	}
	must.BeAbleTo(t, "shift a clock", "unshare", "--map-root-user", "--time", "true")
	open := s.gate("all")
	coordinator := s.Serve().Process
	s.StartProgram("unshare", ahead("3600", workerArgs("ahead", 2)...)...)
	s.submit()
	s.awaitNotes("started", 2)

	for _, jump := range []struct {
		monotonic string
		files     time.Duration
	}{{"7200", -time.Hour}, {"0", time.Hour}} {
		coordinator.Kill()
		files, err := filepath.Glob(s.Path(".jackpot/*"))
		must.Succeed(t, err)
		for _, file := range files {
			must.Succeed(t, os.Chtimes(file, time.Time{}, time.Now().Add(jump.files)))
		}
		coordinator = s.StartProgram("unshare", ahead(jump.monotonic, "serve")...)
		coordinator.AwaitStderr("worker attached")
	}
	open()
	s.finishCleanly(4)
	s.checkStarts(4)
	if status := s.status(); status.GetElapsedSeconds() > 600 || status.GetComputeSeconds() > 600 {
		t.Errorf("the study counts the jumps as time: %v", status)
	}
}
