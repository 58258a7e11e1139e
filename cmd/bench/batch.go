package main

import (
	"context"
	"time"
)

const (
	batchSize = 500
	// sampleSize is how many snippets a baseline gets: enough to hold every flaw as a program and as a library.
	sampleSize = 36
)

// baseline times what a user without the harness would run on one snippet.
type baseline func(snippet) (time.Duration, error)

// batch compares one check of many files with a baseline that takes them one at a time.
func (w *workspace) batch(ctx context.Context, lang string, base baseline, f figure) ([]figure, error) {
	if err := w.warm(ctx, lang, base); err != nil {
		return nil, err
	}
	snippets, err := generate(lang, batchSize)
	if err != nil {
		return nil, err
	}
	took, err := w.check(ctx, snippets, nil)
	if err != nil {
		return nil, err
	}
	baseTook, err := base.total(snippets[:sampleSize])
	if err != nil {
		return nil, err
	}
	f.unit, f.value, f.baseline = "ms", millisEach(took, batchSize), millisEach(baseTook, sampleSize)
	return []figure{f}, nil
}

// warm lets both sides compile and cache the libraries that snippets import, on other snippets.
func (w *workspace) warm(ctx context.Context, lang string, base baseline) error {
	snippets, err := generate(lang, sampleSize)
	if err != nil {
		return err
	}
	if _, err := w.check(ctx, snippets, nil); err != nil {
		return err
	}
	_, err = base.total(snippets)
	return err
}

func (b baseline) total(snippets []snippet) (time.Duration, error) {
	var total time.Duration
	for _, s := range snippets {
		took, err := b(s)
		if err != nil {
			return 0, err
		}
		total += took
	}
	return total, nil
}
