//go:build fleet && linux

package network

import (
	"net"
	"testing"
	"time"

	"github.com/jackpot-search/jackpot/internal/must"
)

// delayed returns an address that leads to another, with a delay in each direction and no limit on
// bandwidth. The kernel's own way to do that, netem, is a module that many machines lack.
func delayed(t *testing.T, address string, delay time.Duration) string {
	listener, err := net.Listen("tcp", hub+":0")
	must.Succeed(t, err)
	t.Cleanup(func() { must.Succeed(t, listener.Close()) })
	go func() {
		for {
			caller, err := listener.Accept()
			if err != nil {
				return
			}
			callee, err := net.Dial("tcp", address)
			if err != nil {
				_ = caller.Close()
				continue
			}
			go relay(caller, callee, delay)
			go relay(callee, caller, delay)
		}
	}()
	return listener.Addr().String()
}

func relay(from, to net.Conn, delay time.Duration) {
	type packet struct {
		data []byte
		due  time.Time
	}
	inFlight := make(chan packet, 1<<16)
	go func() {
		defer to.Close()
		for p := range inFlight {
			time.Sleep(time.Until(p.due))
			_, _ = to.Write(p.data) // The other direction notices a broken connection.
		}
	}()
	defer close(inFlight)
	buffer := make([]byte, 64<<10)
	for {
		length, err := from.Read(buffer)
		if err != nil {
			return
		}
		inFlight <- packet{append([]byte(nil), buffer[:length]...), time.Now().Add(delay)}
	}
}
