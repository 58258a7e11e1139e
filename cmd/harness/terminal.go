package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"golang.org/x/term"

	"harness/instruments/verdict"
	"harness/runtime/termtext"
)

type colour string

const (
	bold   colour = "1"
	dim    colour = "2"
	red    colour = "31"
	green  colour = "32"
	yellow colour = "33"
)

var statusColours = map[verdict.Status]colour{verdict.Clean: green, verdict.Residual: red, verdict.Unmeasured: yellow}

// stream is standard output or standard error.
type stream struct {
	w        io.Writer
	terminal bool
	// live allows redrawing a line, and coloured allows colour.
	live, coloured bool
	// err is the first failure to write, so that a full disk does not pass for success.
	err error
}

func newStream(file *os.File) *stream {
	s := &stream{w: file, terminal: term.IsTerminal(int(file.Fd()))}
	s.live = s.terminal && os.Getenv("TERM") != "dumb"
	s.coloured = s.live && os.Getenv("NO_COLOR") == ""
	return s
}

// Write passes a result through unchanged, except to a terminal.
func (s *stream) Write(data []byte) (int, error) {
	if s.terminal {
		s.printf("%s", inert(string(data)))
	} else {
		s.printf("%s", data)
	}
	return len(data), s.err
}

// printf writes our own words. Text from anywhere else goes through inert or oneLine first.
func (s *stream) printf(format string, args ...any) {
	if _, err := fmt.Fprintf(s.w, format, args...); s.err == nil {
		s.err = err
	}
}

func (s *stream) paint(c colour, text string) string {
	if !s.coloured {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

func (s *stream) width() int {
	if file, ok := s.w.(*os.File); ok {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
			return width
		}
	}
	return 80
}

// warn takes text that is already inert.
func (a *app) warn(format string, args ...any) {
	a.stderr.printf("%s %s\n", a.stderr.paint(yellow, "warning:"), fmt.Sprintf(format, args...))
}

// printTable aligns cells that are already inert, and hold no tab or line break.
func (s *stream) printTable(rows [][]string) {
	var text bytes.Buffer // The table writes each cell and each gap apart.
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	_ = table.Flush()
	_, _ = text.WriteTo(s) // The stream keeps the error.
}

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

var inert, oneLine = termtext.Inert, termtext.OneLine

// printProblems lists what blocks, in the file:line:column form that editors follow.
func (s *stream) printProblems(path string, v verdict.Verdict, advisories bool) {
	place := func(line, column int) string {
		if line == 0 {
			return s.paint(bold, oneLine(path)+":")
		}
		return s.paint(bold, fmt.Sprintf("%s:%d:%d:", oneLine(path), line, max(column, 1)))
	}
	finding := func(f verdict.Finding, label, advice string) {
		origin := oneLine(f.Instrument + " " + f.Rule)
		if f.CWE != 0 {
			origin = fmt.Sprintf("CWE-%d, %s", f.CWE, origin)
		}
		s.printf("%s %s %s %s\n", place(f.Line, f.Column), label, oneLine(f.Message), s.paint(dim, "("+origin+")"))
		if advice != "" {
			s.printf("    %s\n", oneLine(advice))
		}
	}
	for _, e := range v.Errors {
		s.printf("%s %s %s\n", place(e.Line, e.Column), s.paint(red, "error:"), oneLine(e.Message))
	}
	for _, f := range v.Findings {
		finding(f, s.paint(red, string(f.Severity)+":"), f.Remedy)
	}
	if advisories {
		for _, f := range v.Advisories {
			finding(f, s.paint(yellow, "advisory:"), f.Quarantine)
		}
	}
}

func (s *stream) note(v verdict.Verdict) string {
	return s.paint(statusColours[v.Status], string(v.Status)) + oneLine(strings.TrimPrefix(v.Note, string(v.Status)))
}
