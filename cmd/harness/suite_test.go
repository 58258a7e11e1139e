package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"harness/instruments/panel"
	"harness/instruments/testrun"
	"harness/instruments/verdict"
)

func TestCommandsThatNeedTheSandbox(t *testing.T) {
	cacheDir, err := panel.CacheDir()
	if err != nil {
		t.Fatal(err)
	}
	if err := testrun.New(testrun.Options{CacheDir: cacheDir}).Ready(t.Context(), verdict.Python, nil); err != nil {
		t.Skip(err)
	}
	testscript.Run(t, scriptParams(t, "../../testdata/e2e/sandboxed"))
}
