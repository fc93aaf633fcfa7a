package main

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/jackpot-search/jackpot/server"
)

// tuneMemory steers the collector for a coordinator, until ctx ends. That is the program's
// business, not that of package server.
func tuneMemory(ctx context.Context, config *server.Config) {
	unloaded := make(chan struct{}, 1)
	config.OnUnload = func() {
		select {
		case unloaded <- struct{}{}:
		default:
		}
	}
	// The ballast is never touched, so it takes no memory. It keeps the collector from running every
	// few megabytes while the heap is small, which would cost a third of the calls a second.
	ballast := make([]byte, 32<<20)
	go func() {
		defer runtime.KeepAlive(ballast)
		// Go would take minutes to give back what a large study has used.
		const worthReturning = 16 << 20
		for kept := heapBytes(); ; {
			select {
			case <-ctx.Done():
				return
			case <-unloaded:
			}
			if heapBytes() > kept+max(worthReturning, kept/4) {
				runtime.GC() // Pooled buffers, such as those of large messages, outlive one collection.
				debug.FreeOSMemory()
				kept = heapBytes()
			}
		}
	}()
}

// heapBytes is the part of the heap that has not been returned to the system.
func heapBytes() uint64 {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/free:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64() + samples[1].Value.Uint64()
}
