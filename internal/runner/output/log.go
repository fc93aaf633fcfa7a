package output

import (
	"bytes"
	"fmt"
)

// LogEndBytes is how much of each end of a stream a Log keeps.
const LogEndBytes = 32 << 10

// Log is a writer that keeps both ends of a stream, for `jackpot best --log`.
type Log struct {
	start []byte
	rest  Tail
}

func (l *Log) Write(chunk []byte) (int, error) {
	room := min(len(chunk), LogEndBytes-len(l.start))
	if l.start = append(l.start, chunk[:room]...); room < len(chunk) {
		l.rest.Keep = LogEndBytes
		_, _ = l.rest.Write(chunk[room:]) // It never fails.
	}
	return len(chunk), nil
}

// Reset forgets the stream so far.
func (l *Log) Reset() { l.start, l.rest = l.start[:0], Tail{} }

// String is the stream, with a line in place of what was left out. That is whole lines where it can be.
func (l *Log) String() string {
	start, end := l.start, l.rest.Bytes()
	if l.rest.total <= LogEndBytes {
		return string(start) + string(end)
	}
	if at := bytes.LastIndexByte(start, '\n'); at >= len(start)/2 {
		start = start[:at]
	}
	if at := bytes.IndexByte(end, '\n'); at < len(end)/2 {
		end = end[at+1:]
	}
	return fmt.Sprintf("%s\n[jackpot: %d bytes left out]\n%s", start, LogEndBytes+l.rest.total-int64(len(start)+len(end)), end)
}

// JoinLogs is what a pull printed: its stdout, and then any stderr under a line that says so.
func JoinLogs(stdout, stderr *Log) string {
	text, errors := stdout.String(), stderr.String()
	if errors == "" {
		return text
	}
	if text != "" && text[len(text)-1] != '\n' {
		text += "\n"
	}
	return text + "[stderr]\n" + errors
}
