package main

import (
	"errors"
	"log/slog"

	"github.com/spf13/cobra"
)

// logFormat is the flag --log-format of the commands that run as services.
type logFormat struct{ json bool }

func (f *logFormat) addFlag(cmd *cobra.Command) {
	cmd.Flags().Func("log-format", "the logs' `format`: text (the default) or json", func(name string) error {
		if name != "text" && name != "json" {
			return errors.New("expected text or json")
		}
		f.json = name == "json"
		return nil
	})
}

// logger writes to stderr. Both formats escape control characters.
func (f *logFormat) logger(cmd *cobra.Command) *slog.Logger {
	if f.json {
		return slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), nil))
	}
	return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
}
