package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/coordinator"
	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/output"
	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/terminal"
	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/trial"
	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/view"
	"github.com/jackpot-search/jackpot/internal/portfolio"
	"github.com/jackpot-search/jackpot/internal/present/wording"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// submission is what run and submit share: a portfolio on its way to a coordinator.
type submission struct {
	result
	fresh bool

	folio *portfolio.Portfolio
	// outAmongInputs has the names under which a folder or glob would have shipped existing --out files, sorted.
	outAmongInputs []string
}

func (s *submission) addFlags(cmd *cobra.Command) {
	s.result.addFlags(cmd)
	cmd.Flags().BoolVar(&s.fresh, "fresh", false, "start over, and keep the old study as NAME.1, NAME.2, ...")
	acceptPortfolio(cmd)
}

// load reads the portfolio, and checks all that can be checked without a coordinator.
func (s *submission) load(cmd *cobra.Command, path string) error {
	if err := s.read(cmd, path); err != nil {
		return err
	}
	err := trial.CheckStart(cmd.Context(), s.folio)
	if err != nil && cmd.Context().Err() == nil {
		return usageError(err)
	}
	return err
}

// read leaves earlier results out of the inputs, and refuses an --out that is an input.
func (s *submission) read(cmd *cobra.Command, path string) (err error) {
	if s.folio, err = portfolio.Load(path, ownFiles(cmd)...); err != nil {
		return usageError(err)
	}
	if err := cmp.Or(s.check(cmd, s.folio.Study.GetSpec()), checkPortfolioOut(s.out, s.folio)); err != nil {
		return err
	}
	written := solutionPaths(s.out, s.folio.Study.GetSpec())
	if s.outAmongInputs = output.Overwritten(s.folio.Sources, written); s.outAmongInputs == nil {
		return nil
	}
	if s.folio, err = portfolio.Load(path, append(ownFiles(cmd), written...)...); err != nil {
		return usageError(err)
	}
	if shipped := output.Overwritten(s.folio.Sources, written); shipped != nil {
		return usageError(fmt.Errorf("--out %s would overwrite %s, one of the study's input files; name another file", s.out, shipped[0]))
	}
	return nil
}

// checkOutAmongInputs tells an earlier result in a shipped folder from an input there: it is a result only
// where the study exists and has run without it.
func (s *submission) checkOutAmongInputs(ctx context.Context, connection *coordinator.Connection) error {
	if s.outAmongInputs == nil {
		return nil
	}
	stored, err := connection.Get(ctx, s.folio.Study.GetName())
	if err != nil && status.Code(err) != codes.NotFound {
		return err
	}
	isSwept := func(file *jackpotv1.File) bool {
		_, found := slices.BinarySearch(s.outAmongInputs, file.GetPath())
		return found
	}
	if stored == nil || slices.ContainsFunc(output.InputsOf(stored.GetSpec()), isSwept) {
		return usageError(fmt.Errorf("--out %s is among the study's input files; name another file, or delete it if it is an old result", s.out))
	}
	return nil
}

// start makes the study run, and says so where that means going on with an earlier one.
func (s *submission) start(cmd *cobra.Command, connection *coordinator.Connection) (*jackpotv1.Study, error) {
	if err := s.checkOutAmongInputs(cmd.Context(), connection); err != nil {
		return nil, err
	}
	study, err := connection.Submit(cmd.Context(), s.folio, s.fresh)
	if _, refused := errors.AsType[*coordinator.RefusedError](err); refused {
		return nil, usageError(err)
	}
	if err != nil {
		return nil, err
	}
	s.warnOfForeignBest(cmd, study)
	for _, hint := range s.folio.Hints {
		cmd.PrintErr(view.Hint(terminal.StyleOf(cmd.ErrOrStderr()), hint))
	}
	if !coordinator.Running(study) {
		note(cmd, "Study %s has already finished. Raise its budget to go on, or start over with --fresh.", study.GetName())
		return study, nil
	}
	if pulls := study.GetStatus().GetPulls(); pulls > 0 {
		note(cmd, "Resuming study %s after %s.", study.GetName(), wording.Plural(pulls, "pull"))
	}
	return study, nil
}

// warnOfForeignBest warns where the best is from an arm that the portfolio lacks, as happens when
// two different portfolios have the same name.
func (s *submission) warnOfForeignBest(cmd *cobra.Command, study *jackpotv1.Study) {
	best := study.GetStatus().GetBest()
	if best == nil || wording.IsStart(best) {
		return
	}
	arms, _ := spec.Expand(s.folio.Study.GetSpec()) // The portfolio is valid.
	if !slices.ContainsFunc(arms, func(arm spec.Arm) bool { return arm.Def.GetName() == best.GetArm() }) {
		cmd.PrintErr(view.Hint(terminal.StyleOf(cmd.ErrOrStderr()), fmt.Sprintf(
			"the best value of study %q is from arm %q, which %s does not have. If that file is for another problem, give it a name of its own",
			study.GetName(), best.GetArm(), s.folio.Path)))
	}
}
