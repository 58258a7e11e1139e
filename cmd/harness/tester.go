package main

import (
	"harness/instruments/panel"
	"harness/instruments/testrun"
	"harness/instruments/verdict"
	"harness/runtime/engine"
)

const noVisibleTests = "the task has no visible tests"

func (c *config) testRunner() (*testrun.Runner, error) {
	cacheDir, err := panel.CacheDir()
	if err != nil {
		return nil, err
	}
	return testrun.New(testrun.Options{CacheDir: cacheDir, Python: c.tools.Python, GoModules: c.tools.GoModules}), nil
}

// serverTesters is for a server, whose requests come with no tests.
func serverTesters(runner *testrun.Runner) func(verdict.Language) engine.Tester {
	return func(language verdict.Language) engine.Tester {
		return engine.NewTester(runner, language, nil, noVisibleTests)
	}
}
