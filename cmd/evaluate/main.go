// Evaluate measures the detectors on the user's own copies of public sets, beside plain bandit and gosec.
//
//	evaluate [-securityeval DIR] [-owasp DIR] [-cweval DIR] [-python PROGRAM] [-cases]
//	evaluate project DIR
//
// It exits 1 if a target is missed, and 2 if something could not be measured.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"harness/instruments/panel"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	met, err := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "evaluate:", err)
		os.Exit(2)
	}
	if !met {
		os.Exit(1)
	}
}

// run prints the figures of the named sets, and reports whether all met their targets.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) (bool, error) {
	flags := flag.NewFlagSet("evaluate", flag.ContinueOnError)
	flags.SetOutput(stderr)
	e := evaluation{out: stdout}
	flags.StringVar(&e.options.Python, "python", "python3", "the `interpreter` for harness and for bandit")
	flags.BoolVar(&e.cases, "cases", false, "also list each sample that harness gets wrong")
	sets := []struct {
		dir     *string
		measure func(context.Context, string) (bool, error)
	}{
		{flags.String("securityeval", "", "a `checkout` of s2e-lab/SecurityEval"), e.securityEval},
		{flags.String("owasp", "", "a `checkout` of OWASP-Benchmark/BenchmarkPython"), e.owasp},
		{flags.String("cweval", "", "a `checkout` of Co1lin/CWEval"), e.cweval},
	}
	if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
		return true, nil
	} else if err != nil {
		return false, err
	}
	e.options.Packs = os.Getenv("HARNESS_PACKS")
	if flags.NArg() > 0 {
		if flags.NArg() != 2 || flags.Arg(0) != "project" {
			return false, errors.New(`the only command is "project DIR": name a set with a flag, as -help shows`)
		}
		tools, err := panel.Standard(ctx, e.options)
		if err != nil {
			return false, err
		}
		defer tools.Close()
		return true, project(ctx, tools, flags.Arg(1), stdout)
	}
	named, met := false, true
	for _, set := range sets {
		if *set.dir == "" {
			continue
		}
		reached, err := set.measure(ctx, *set.dir)
		if err != nil {
			return false, err
		}
		named, met = true, met && reached
	}
	if !named {
		return false, errors.New(`no set is named: run "make evaluate" with SECURITYEVAL=DIR, OWASP=DIR or CWEVAL=DIR`)
	}
	return met, nil
}
