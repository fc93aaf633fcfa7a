package command

import (
	"bytes"
	"context"
	"time"

	"github.com/jackpot-search/jackpot/internal/runner/output"
	"github.com/jackpot-search/jackpot/internal/runner/process"
	"github.com/jackpot-search/jackpot/internal/runner/workdir"
)

// maxAnswerBytes bounds a resident's line, which is held in memory.
const maxAnswerBytes = 64 << 20

// resident is a process that answers requests, for any arm that would have started it the same way.
type resident struct {
	*process.Process
	invocation Invocation
	// identity is its command, environment, templates and memory cap. family is the same without the
	// best and the incumbent, and finds the residents that a new best has made useless.
	identity, family string
	dir              *workdir.Dir

	stdout, stderr output.Tail
	// log is its stderr since the current round of requests began.
	log output.Log
	// unread is its output that has not been taken as lines, of which the first searched bytes
	// are known to have no line end.
	unread   bytes.Buffer
	searched int
	// answered is set once it has given an answer, and namedSeed where the last one had its seed.
	answered, namedSeed bool
}

// Write takes the resident's stdout.
func (r *resident) Write(chunk []byte) (int, error) {
	if !r.overflowed() {
		r.unread.Write(chunk)
	}
	return r.stdout.Write(chunk)
}

func (r *resident) overflowed() bool { return r.unread.Len() > maxAnswerBytes }

// nextLine takes a line that is not blank. It is valid until the next Pump.
func (r *resident) nextLine() ([]byte, bool) {
	for {
		length := bytes.IndexByte(r.unread.Bytes()[r.searched:], '\n')
		if length < 0 {
			r.searched = r.unread.Len()
			return nil, false
		}
		line := bytes.TrimSpace(r.unread.Next(r.searched + length + 1))
		if r.searched = 0; len(line) > 0 {
			return line, true
		}
	}
}

// idleExitTime is how long an idle resident may take to end by itself.
var idleExitTime = 500 * time.Millisecond

// Close ends an idle resident by ending its input.
func (r *resident) Close() error {
	r.CloseStdin()
	r.Await(context.Background(), idleExitTime)
	r.Finish()
	return r.dir.Remove()
}
