package process

import (
	"debug/elf"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// libstdbuf is the library by which stdbuf of GNU coreutils sets the buffering of C's stdio.
var libstdbuf = sync.OnceValue(func() string {
	for _, pattern := range []string{"/usr/libexec/coreutils", "/usr/lib/coreutils", "/usr/lib/*/coreutils", "/usr/lib64/coreutils"} {
		if found, _ := filepath.Glob(pattern + "/libstdbuf.so"); len(found) > 0 {
			return found[0]
		}
	}
	return ""
})

// withLiveOutput asks Python and C's stdio not to hold output back, also further down a pipeline.
// A variable that is set already stays.
func withLiveOutput(env []string) []string {
	wanted := []string{"PYTHONUNBUFFERED=1"}
	if library := libstdbuf(); library != "" {
		// AddressSanitizer would refuse to start behind another library.
		wanted = append(wanted, "LD_PRELOAD="+library, "_STDBUF_O=L", "ASAN_OPTIONS=verify_asan_link_order=0")
	}
	for _, variable := range wanted {
		name, _, _ := strings.Cut(variable, "=")
		if !slices.ContainsFunc(env, func(set string) bool { return strings.HasPrefix(set, name+"=") }) {
			env = append(env, variable)
		}
	}
	return env
}

// terminalCodes finds the start of a colour or cursor code among a program's strings.
var terminalCodes = regexp.MustCompile(`\x1b\[([0-9;]*[mK\x00]|%)`)

// terminalNeeds remembers needsTerminal's answers, by a program's path, size and date.
var terminalNeeds sync.Map

// needsTerminal reports a static program, which loads no library and so flushes its lines only to
// a terminal. One that could print colours there gets none, since they would spoil its solution.
func needsTerminal(spec Spec) bool {
	program := spec.Path
	if !filepath.IsAbs(program) {
		program = filepath.Join(spec.Dir, program)
	}
	info, err := os.Stat(program)
	if err != nil {
		return false
	}
	key := [...]any{spec.Path, info.Size(), info.ModTime().Unix()}
	needs, known := terminalNeeds.Load(key)
	if !known {
		needs = isPlainStatic(program)
		terminalNeeds.Store(key, needs)
	}
	return needs.(bool)
}

func isPlainStatic(program string) bool {
	file, err := elf.Open(program)
	if err != nil {
		return false
	}
	defer file.Close()
	isDynamic := slices.ContainsFunc(file.Progs, func(part *elf.Prog) bool { return part.Type == elf.PT_INTERP })
	constants := file.Section(".rodata")
	if isDynamic || constants == nil || file.Section(".go.buildinfo") != nil { // Go does not buffer.
		return false
	}
	data, err := constants.Data()
	return err == nil && !terminalCodes.Match(data)
}
