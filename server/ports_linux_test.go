package server

import (
	"runtime"
	"testing"

	"github.com/jackpot-search/jackpot/internal/must"
)

func TestCloseFreesThePortsAtOnce(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // Close then comes before the listeners' goroutines have run.
	const address = "127.0.0.3:0"                   // No other test takes ports there.
	config, addresses := Config{Dir: t.TempDir(), Listen: address, Dashboard: address}, map[string]bool{}
	for range 20 {
		s := get(Start(config))(t)
		addresses[s.ClientAccess().Address+" "+s.DashboardURL()] = true
		must.Succeed(t, s.Close())
	}
	if len(addresses) != 1 {
		t.Errorf("the restarts moved among %v", addresses)
	}
}
