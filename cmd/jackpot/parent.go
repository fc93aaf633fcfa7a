package main

import (
	"context"
	"io"
	"os"
	"strconv"
	"syscall"
)

// parentVariable names a socket that leads to a program which runs jackpot for its user, as the
// Python package does.
const parentVariable = "JACKPOT_PARENT"

// attachParent returns where the command's error goes: to the parent's socket, or else to stderr.
// The end of the socket's input counts as a first Ctrl-C, so that no study outlives the parent.
func attachParent(ctx context.Context) (_ context.Context, failures io.Writer) {
	descriptor, err := strconv.Atoi(os.Getenv(parentVariable))
	if err != nil {
		return ctx, os.Stderr
	}
	_ = os.Unsetenv(parentVariable) // It cannot fail on a valid name.
	syscall.CloseOnExec(descriptor)
	parent := os.NewFile(uintptr(descriptor), parentVariable)
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		_, _ = io.Copy(io.Discard, parent) // An error ends the input too.
	}()
	return ctx, parent
}
