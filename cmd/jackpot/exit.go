package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/status"

	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/terminal"
)

// Exit statuses. Scripts rely on them.
const (
	exitDone        = 0
	exitFailed      = 1
	exitUsage       = 2
	exitNoSolution  = 3
	exitInterrupted = 130
)

// exitError ends the program with a given status. Any other error of a command gives exitFailed, or
// exitInterrupted after a signal.
type exitError struct {
	status int
	// cause is nil where there is no error message to print.
	cause error
}

func (e *exitError) Error() string {
	if e.cause == nil {
		return fmt.Sprintf("exit status %d", e.status)
	}
	return e.cause.Error()
}

func (e *exitError) Unwrap() error { return e.cause }

// usageError marks a mistake in the command line or in a file that it names.
func usageError(cause error) error {
	return &exitError{status: exitUsage, cause: cause}
}

// execute runs the command line, reports its error, and returns the exit status.
func execute(ctx context.Context, root *cobra.Command, failures io.Writer) int {
	giveStatuses(root)
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitDone
	}
	exit, ok := errors.AsType[*exitError](err)
	if !ok {
		// No command ran, so cobra refused the command line.
		refusal := fmt.Errorf("%s\nSee '%s --help'", strings.TrimSpace(err.Error()), command.CommandPath())
		exit = &exitError{status: exitUsage, cause: refusal}
	}
	if exit.cause != nil {
		fmt.Fprintln(failures, "jackpot: "+terminal.Text(message(exit.cause)))
	}
	return exit.status
}

// giveStatuses wraps each command's errors in an exitError. Any other error is then cobra's, about usage.
func giveStatuses(command *cobra.Command) {
	for _, child := range command.Commands() {
		giveStatuses(child)
	}
	run := command.RunE
	if run == nil {
		return
	}
	command.RunE = func(command *cobra.Command, args []string) error {
		err := run(command, args)
		if _, has := errors.AsType[*exitError](err); has || err == nil {
			return err
		}
		if command.Context().Err() != nil {
			return &exitError{status: exitInterrupted}
		}
		return &exitError{status: exitFailed, cause: err}
	}
}

// message is an error's text without the "rpc error: code = ..." that gRPC puts before its own.
func message(err error) string {
	var remote interface {
		error
		GRPCStatus() *status.Status
	}
	if errors.As(err, &remote) {
		return strings.Replace(err.Error(), remote.Error(), remote.GRPCStatus().Message(), 1)
	}
	return err.Error()
}

// signalEcho is the time within which a second signal counts as the first: timeout(1) and other
// wrappers signal both the process and its group.
const signalEcho = 200 * time.Millisecond

// interruptContext ends at the first SIGINT, SIGTERM or SIGHUP. A second one ends the process at once.
func interruptContext() context.Context {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // Catching it would undo nohup.
		signal.Notify(signals, syscall.SIGHUP)
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		<-signals
		first := time.Now()
		cancel()
		for range signals {
			if time.Since(first) > signalEcho {
				os.Exit(exitInterrupted)
			}
		}
	}()
	return ctx
}

// outliveReaders keeps a command at its work when the reader of its output has gone, as the tee of
// `2>&1 | tee log` has after Ctrl-C. The signal is caught, since solvers would inherit an ignored one.
func outliveReaders(*cobra.Command, []string) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
}
