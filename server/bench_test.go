package server

import (
	"errors"
	"runtime"
	"testing"

	"github.com/jackpot-search/jackpot/internal/spec"
	"github.com/jackpot-search/jackpot/proto/client"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// BenchmarkAskAndTell has both sides in one process, for profiling. bench/speed gives the figures.
func BenchmarkAskAndTell(b *testing.B) {
	const clients = 32
	server, err := Start(Config{Dir: b.TempDir()})
	if err != nil {
		b.Fatal(err)
	}
	defer server.Close()
	connection, err := client.Dial(server.ClientAccess())
	if err == nil {
		defer connection.Close()
		_, err = connection.Studies.CreateStudy(b.Context(), &pb.CreateStudyRequest{Study: askedStudy("s", spec.MaxPulls)})
	}
	if err != nil {
		b.Fatal(err)
	}
	b.SetParallelism(max(1, clients/runtime.GOMAXPROCS(0)))
	b.ResetTimer()
	b.RunParallel(func(loop *testing.PB) {
		for loop.Next() {
			asked, askErr := connection.Work.Ask(b.Context(), &pb.AskRequest{Study: "s"})
			_, tellErr := connection.Work.Tell(b.Context(), answer("s", asked))
			if err := errors.Join(askErr, tellErr); err != nil {
				b.Error(err)
				return
			}
		}
	})
}
