package report

import (
	"bytes"
	"context"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"errors"
	"fmt"
	"html/template"
	"io"
	"sync"

	"harness/instruments/spell"
	"harness/runtime/trial"
)

var (
	//go:embed web/*.html
	templateFiles embed.FS
	//go:embed web/report.css
	styleSheet string
	//go:embed web/report.js
	script string
)

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"title": title, "design": design, "count": spell.Count, "cwe": cweName, "line": oneLine, "text": longText,
		"armTables": armTables, "weaknessTable": weaknessTable, "headlineTable": headlineTable, "comparisonTable": comparisonTable,
		"ratePlot": ratePlot, "differencePlot": differencePlot, "exploratoryPlot": exploratoryPlot, "curves": curves,
	}).ParseFS(templateFiles, "web/*.html"))
})

// limits keep a file small enough for a browser and for mail.
type limits struct{ tasks, trials, bytes int }

var fileLimits = limits{tasks: 2000, trials: 5000, bytes: 50 << 20}

// page is the whole document. A live one fetches its trials, and a file holds them.
type page struct {
	*experiment
	Grid grid
	Live bool
	// Version names what a live page shows, so that it can ask for anything newer.
	Version string
	// Limit says what a file had no room for.
	Limit  string
	Trials template.HTML
}

// Proxy tells the runs of a proxy from an experiment.
func (p page) Proxy() bool { return p.Summary.Live }

// Unit is what a row of the grid stands for.
func (p page) Unit() string {
	if p.Proxy() {
		return "request"
	}
	return "task"
}

func (page) Style() template.CSS { return template.CSS(styleSheet) }
func (page) Script() template.JS { return template.JS(script) }

// Policy lets the page run only our own script and style, and reach nothing but its own server.
func (p page) Policy() string {
	hash := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	policy := "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src " + hash(styleSheet) + "; script-src " + hash(script)
	if p.Live {
		policy += "; connect-src 'self'"
	}
	return policy
}

func (e *experiment) writeHTML(ctx context.Context, w io.Writer, reader trial.Reader, most limits) error {
	p := page{experiment: e, Grid: e.grid("", 1, most.tasks)}
	var trials bytes.Buffer
	held, err := e.embedTrials(ctx, &trials, reader, most)
	if err != nil {
		return err
	}
	p.Trials = template.HTML(trials.String()) // Our own templates wrote it.
	if e.Live && held < e.Trials {
		p.Limit = fmt.Sprintf(`This file lists the first %d of %d requests and holds the details of %d. `+
			`The figures above cover them all. Run "harness view" to open any of them.`, len(p.Grid.Rows), e.Trials, held)
	} else if held < e.Trials || len(p.Grid.Rows) < e.Tasks {
		p.Limit = fmt.Sprintf(`This file lists %d of %d tasks and holds the details of %d of %d trials: its limits are %d tasks, %d trials and %d MiB. `+
			`The figures above cover every trial. Run "harness view" to open any of them.`,
			len(p.Grid.Rows), e.Tasks, held, e.Trials, most.tasks, most.trials, most.bytes>>20)
	}
	return templates().ExecuteTemplate(w, "page", p)
}

func (e *experiment) embedTrials(ctx context.Context, out *bytes.Buffer, reader trial.Reader, most limits) (held int, _ error) {
	const end = "</template>\n"
	for task, row := range e.Rows[:min(len(e.Rows), most.tasks)] {
		for arm, cell := range row.Arms {
			for _, t := range cell {
				if held == most.trials {
					return held, nil
				}
				before := out.Len()
				fmt.Fprintf(out, `<template id="trial-%d-%d-%d">`, task, arm, t.Sample)
				switch err := writeTrial(ctx, &bounded{out, most.bytes - out.Len() - len(end)}, reader, t); {
				case errors.Is(err, errNoRoom):
					out.Truncate(before)
					return held, nil
				case err != nil:
					return 0, err
				}
				out.WriteString(end)
				held++
			}
		}
	}
	return held, nil
}

var errNoRoom = errors.New(`it is too large to show: use "harness export --full"`)

// bounded stops a template as soon as its room is spent, since one trial can render as gigabytes.
type bounded struct {
	w    io.Writer
	room int
}

func (b *bounded) Write(data []byte) (int, error) {
	if b.room -= len(data); b.room < 0 {
		return 0, errNoRoom
	}
	return b.w.Write(data)
}
