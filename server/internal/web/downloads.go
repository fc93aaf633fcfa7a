package web

import (
	"io"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/jackpot-search/jackpot/internal/present/history"
	"github.com/jackpot-search/jackpot/internal/present/page"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

func (d *dashboard) solution(w http.ResponseWriter, r *http.Request) error {
	rank, extension := 1, ".solution"
	if text := r.URL.Query().Get("rank"); text != "" {
		var err error
		if rank, err = strconv.Atoi(text); err != nil || rank < 1 {
			http.Error(w, "a rank is a whole number from 1 up", http.StatusBadRequest)
			return nil
		}
		extension = "." + strconv.Itoa(rank) + extension
	}
	return d.download(w, r, extension, "application/octet-stream", func(study string, file io.Writer) error {
		return d.Source.WriteAnswer(r.Context(), study, rank, file)
	})
}

func (d *dashboard) history(w http.ResponseWriter, r *http.Request) error {
	return d.download(w, r, ".csv", "text/csv; charset=utf-8", func(name string, file io.Writer) error {
		study, err := d.Source.GetStudy(r.Context(), &jackpotv1.GetStudyRequest{Name: name})
		if err != nil {
			return err
		}
		return history.WriteCSV(r.Context(), file, study, d.Source.ListPulls)
	})
}

func (d *dashboard) report(w http.ResponseWriter, r *http.Request) error {
	return d.download(w, r, ".html", "text/html; charset=utf-8", func(name string, file io.Writer) error {
		study, charts, err := d.fetch(r.Context(), name)
		if err != nil {
			return err
		}
		return page.Report(file, study, charts, time.Now())
	})
}

// download streams a file of the study that the request names. After a failure on the way it cuts
// the connection, so that no browser takes half a file for the whole.
func (d *dashboard) download(w http.ResponseWriter, r *http.Request, extension, mediaType string, fill func(study string, file io.Writer) error) error {
	study := r.URL.Query().Get("study")
	file := &attachment{response: w, name: study + extension, mediaType: mediaType}
	err := fill(study, file)
	switch {
	case err == nil:
		file.begin()
	case file.begun:
		if r.Context().Err() == nil {
			d.Log.Warn("a download was cut short", "study", study, "error", err)
		}
		panic(http.ErrAbortHandler)
	}
	return err
}

// attachment sends its headers with its first bytes, so that an earlier error can still be a page.
type attachment struct {
	response        http.ResponseWriter
	name, mediaType string
	begun           bool
}

func (a *attachment) begin() {
	if !a.begun {
		a.begun = true
		a.response.Header().Set("Content-Type", a.mediaType)
		a.response.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": fileName(a.name)}))
	}
}

func (a *attachment) Write(data []byte) (int, error) {
	a.begin()
	return a.response.Write(data)
}

// fileName keeps a study's name from leading into another directory.
func fileName(name string) string {
	return strings.NewReplacer("/", "_", `\`, "_").Replace(name)
}
