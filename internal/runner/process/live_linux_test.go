package process

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackpot-search/jackpot/internal/must"
)

// printer writes every byte value and a line end, and then waits for its input to end.
const printer = `#include <stdio.h>
#include <unistd.h>
int main(void) {
#ifdef COLOURS
	if (isatty(1)) printf("\033[1m");
#endif
	for (int i = 0; i < 256; i++) putchar(i);
	puts("");
	char c;
	return read(0, &c, 1);
}`

// counter prints as many lines as its argument says.
const counter = `#include <stdio.h>
#include <stdlib.h>
int main(int n, char **words) { for (int i = atoi(words[1]); i > 0; i--) printf("o %d\n", i); }`

func compile(t testing.TB, source string, flags ...string) string {
	must.Have(t, "cc")
	program := filepath.Join(t.TempDir(), "program")
	compiler := exec.Command("cc", append(flags, "-x", "c", "-o", program, "-")...)
	compiler.Stdin, compiler.Stderr = strings.NewReader(source), os.Stderr
	must.Succeed(t, compiler.Run())
	return program
}

func TestLiveOutputComesAtOnceAndUnchanged(t *testing.T) {
	must.Have(t, "python3")
	guard := startGuard(t)
	var want []byte
	for i := range 256 {
		want = append(want, byte(i))
	}
	want = append(want, '\n')
	dynamic := compile(t, printer, "-DCOLOURS")
	for name, args := range map[string][]string{
		"C":                  {dynamic},
		"C in a pipeline":    shell(dynamic + " | cat").Args,
		"static C":           {compile(t, printer, "-static")},
		"Python":             {"/usr/bin/env", "python3", "-c", `import sys; sys.stdout.buffer.write(bytes(range(256))); print(); sys.stdin.read()`},
		"static C, coloured": {compile(t, printer, "-static", "-DCOLOURS")},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, guard, Spec{Args: args, Live: true, Talks: true})
			if name != "static C, coloured" { // Its output is late rather than changed.
				r.until("the line", func() bool { return r.stdout.Len() >= len(want) })
			}
			r.CloseStdin()
			if exit := r.end(); exit != (Exit{}) || r.stdout.String() != string(want) {
				t.Errorf("printed %q and %q, and %#v", &r.stdout, &r.stderr, exit)
			}
		})
	}
}

func TestATerminalIsReadToTheEnd(t *testing.T) {
	r := start(t, startGuard(t), Spec{Args: []string{compile(t, counter, "-static"), "20000"}, Live: true})
	if exit := r.end(); exit != (Exit{}) || strings.Count(r.stdout.String(), "\n") != 20000 {
		t.Errorf("%#v, and %d bytes", exit, r.stdout.Len())
	}
}

func BenchmarkLive(b *testing.B) {
	guard, dir := startGuard(b), b.TempDir()
	for kind, program := range map[string]string{"dynamic": compile(b, counter), "static": compile(b, counter, "-static")} {
		for _, count := range []string{"1", "100000"} {
			for name, live := range map[string]bool{"buffered": false, "live": true} {
				b.Run(kind+"/"+count+" lines/"+name, func(b *testing.B) {
					for b.Loop() {
						p, err := guard.Start(Spec{Path: program, Args: []string{program, count}, Dir: dir, Live: live, Stdout: io.Discard, Stderr: io.Discard})
						must.Succeed(b, err)
						p.Await(b.Context(), 0)
						p.Finish()
					}
				})
			}
		}
	}
}
