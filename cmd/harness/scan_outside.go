package main

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"

	"github.com/spf13/pflag"

	"harness/instruments/repo"
)

// semgrepSettings and osvSettings give paths relative to their file.
type semgrepSettings struct {
	Command string   `yaml:"command"`
	Rules   []string `yaml:"rules"`
}

type osvSettings struct {
	Enabled  *bool  `yaml:"enabled"`
	Command  string `yaml:"command"`
	Database string `yaml:"database"`
}

func addOutsideFlags(flags *pflag.FlagSet) {
	flags.StringArray("semgrep", nil, "also run Semgrep with the rules in this `file` or folder (repeatable)")
	flags.Bool("osv", false, "also check lock files with osv-scanner, which sends package names to osv.dev unless it has a database")
	flags.String("osv-database", "", "also check lock files with osv-scanner, offline, against the database in this `folder`")
}

// mergeOutside takes in the outside scanners of the file at path.
func (c *config) mergeOutside(path string, file configFile) {
	for _, rules := range file.Semgrep.Rules {
		c.semgrep.Rules = append(c.semgrep.Rules, within(filepath.Dir(path), rules))
	}
	c.semgrep.Command = cmp.Or(file.Semgrep.Command, c.semgrep.Command)
	c.osv.Command = cmp.Or(file.OSV.Command, c.osv.Command)
	if file.OSV.Database != "" {
		c.osv.Enabled, c.osv.Database = true, within(filepath.Dir(path), file.OSV.Database)
	}
	if file.OSV.Enabled != nil {
		c.osv.Enabled = *file.OSV.Enabled
	}
}

// outsideScanners returns both scanners. One that is not enabled reports so.
func (c *config) outsideScanners(flags *pflag.FlagSet) ([]repo.Outside, error) {
	rules, rulesErr := flags.GetStringArray("semgrep")
	enabled, enabledErr := flags.GetBool("osv")
	database, databaseErr := flags.GetString("osv-database")
	if err := errors.Join(rulesErr, enabledErr, databaseErr); err != nil {
		return nil, err
	}
	// An unset shell variable must not switch a scanner off, or send it online.
	if flags.Changed("semgrep") && (len(rules) == 0 || slices.Contains(rules, "")) || flags.Changed("osv-database") && database == "" {
		return nil, errors.New("--semgrep and --osv-database each need a path")
	}
	semgrep, osv := c.semgrep, c.osv
	if len(rules) > 0 {
		semgrep.Rules = rules
	}
	if database != "" {
		osv.Enabled, osv.Database = true, database
	}
	if flags.Changed("osv") {
		osv.Enabled = enabled
	}
	return []repo.Outside{semgrep, osv}, nil
}
