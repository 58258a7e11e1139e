package outside

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"harness/instruments/repo"
	"harness/instruments/textfile"
	"harness/instruments/verdict"
)

// osv-scanner's exit statuses that are not failures.
const exitVulnerable, exitNoPackages = 1, 128

// OSV checks Go, PyPI and npm lock files for known vulnerabilities.
type OSV struct {
	Enabled bool
	// Command is the program, if not "osv-scanner".
	Command string
	// Database is a folder that holds osv-scanner/ECOSYSTEM/all.zip. With none, osv-scanner asks osv.dev.
	Database string
}

// Scan implements repo.Outside.
func (o OSV) Scan(ctx context.Context, root string, files []repo.File) (verdict.Outcome, []repo.Finding, []string) {
	if !o.Enabled {
		return outcome(repo.DependencyScanner, verdict.Disabled, "enable it with --osv or --osv-database"), nil, nil
	}
	if !slices.ContainsFunc(files, func(file repo.File) bool { return lockFormat(file.Path) != "" }) {
		return outcome(repo.DependencyScanner, verdict.NotApplicable, "the tree has no Go, PyPI or npm lock file"), nil, nil
	}
	return scan(repo.DependencyScanner, cmp.Or(o.Command, repo.DependencyScanner), root, func(w workspace, r *report) error {
		banner, exit, err := w.process(nil, "--version").Run(ctx)
		if err := cmp.Or(err, exit); err != nil {
			return err
		}
		first, _, _ := strings.Cut(string(banner), "\n")
		r.version = strings.TrimPrefix(first, "osv-scanner version: ")
		locks, err := copyLocks(w, files, r)
		if err != nil || len(locks) == 0 {
			return err
		}
		locks, unchecked := o.covered(locks, r)
		if len(locks) > 0 {
			err = o.checkAll(ctx, w, locks, r)
		}
		slices.SortStableFunc(r.findings, byPlace)
		return errors.Join(unchecked, err)
	})
}

// covered keeps the files whose ecosystem the database holds. Without one, osv-scanner reports those packages
// as having no advisories, and its exit status does not show that if any other package has one.
// A digest goes into the version, so that a finding that goes with its advisory is not taken for fixed.
func (o OSV) covered(locks []lockFile, r *report) (kept []lockFile, missing error) {
	if o.Database == "" {
		return locks, nil
	}
	digest := sha256.New()
	for _, ecosystem := range []string{"Go", "PyPI", "npm"} {
		own := slices.DeleteFunc(slices.Clone(locks), func(lock lockFile) bool { return ecosystems[lock.format] != ecosystem })
		if err := listAdvisories(digest, filepath.Join(o.Database, "osv-scanner", ecosystem, "all.zip")); err == nil {
			kept = append(kept, own...)
		} else if len(own) > 0 {
			missing = errors.Join(missing, fmt.Errorf("the database needs a sound osv-scanner/%s/all.zip: %w", ecosystem, err))
		}
	}
	r.version += fmt.Sprintf("+database.%.6x", digest.Sum(nil))
	return kept, missing
}

func listAdvisories(w io.Writer, file string) error {
	archive, err := zip.OpenReader(file)
	if err != nil {
		return err
	}
	defer archive.Close()
	err = errors.New("it holds no advisory")
	for _, entry := range archive.File {
		if strings.HasSuffix(entry.Name, ".json") {
			_, err = fmt.Fprintln(w, entry.Name, entry.CRC32)
		}
	}
	return err
}

// checkAll falls back on one run a file, since a malformed file stops a whole run.
func (o OSV) checkAll(ctx context.Context, w workspace, locks []lockFile, r *report) error {
	err := o.check(ctx, w, locks, r)
	if !errors.Is(err, errNoReport) {
		return err
	}
	var failure error
	for _, lock := range locks {
		if len(locks) > 1 {
			err = o.check(ctx, w, []lockFile{lock}, r)
		}
		if errors.Is(err, errNoReport) {
			r.miss(lock.path, err)
			failure = errors.New(r.misses())
		} else if err != nil {
			return err
		}
	}
	return failure
}

func copyLocks(w workspace, files []repo.File, r *report) (locks []lockFile, err error) {
	inventory := map[string]bool{}
	for _, file := range files {
		inventory[file.Path] = true
	}
	for i, file := range files {
		lock := lockFile{path: file.Path, format: lockFormat(file.Path)}
		if lock.format == "" {
			continue
		}
		data, err := w.load(file.Path)
		if err == nil { // PowerShell saves the output of "pip freeze" as UTF-16, which pip reads.
			data, err = io.ReadAll(textfile.Decode(bytes.NewReader(data)))
		}
		if err != nil {
			r.miss(file.Path, err)
			continue
		}
		lock.text, lock.copied = string(data), fmt.Sprintf("%d/%s", i, lock.format)
		if lock.format == requirements {
			pins, loose := exactPins(file.Path, lock.text, inventory)
			if data = []byte(pins); loose > 0 {
				lock.gap = fmt.Sprintf("lines with no exact version: %d", loose)
			}
		}
		// Before Go 1.17, only go.sum lists the indirect dependencies.
		if sum := path.Join(path.Dir(file.Path), "go.sum"); lock.format == "go.mod" && inventory[sum] {
			if sums, err := w.load(sum); err != nil {
				lock.gap = "its go.sum: " + err.Error()
			} else if err := w.store(fmt.Sprintf("%d/go.sum", i), sums); err != nil {
				return nil, err
			}
		}
		if err := w.store(lock.copied, data); err != nil {
			return nil, err
		}
		locks = append(locks, lock)
	}
	return locks, w.store("settings.toml", nil)
}

var errNoReport = errors.New("no report")

func (o OSV) check(ctx context.Context, w workspace, locks []lockFile, r *report) error {
	args := []string{
		"scan", "source", "--format=json", "--verbosity=error", "--config=settings.toml", "--all-packages", "--all-vulns",
		"--no-resolve", "--no-call-analysis=go", "--no-call-analysis=rust",
	}
	var env []string
	if o.Database != "" {
		folder, err := filepath.Abs(o.Database)
		if err != nil {
			return err
		}
		args, env = append(args, "--offline"), []string{"OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY=" + folder}
	}
	for _, lock := range locks {
		args = append(args, "--lockfile="+lock.copied)
	}
	data, exit, err := w.process(env, args...).Run(ctx)
	if err != nil {
		return err
	}
	status := 0
	if exited := new(exec.ExitError); errors.As(exit, &exited) {
		status = exited.ExitCode()
	}
	var output osvOutput
	if status != exitNoPackages {
		if err := json.Unmarshal(data, &output); err != nil {
			return fmt.Errorf("%w: %w", errNoReport, cmp.Or(exit, err))
		}
	}
	sound := status == 0 || status == exitVulnerable || status == exitNoPackages
	for _, lock := range locks {
		packages := output.packages(lock)
		for _, p := range packages {
			r.findings = append(r.findings, p.findings(lock)...)
		}
		switch {
		case lock.gap != "":
			r.miss(lock.path, lock.gap)
		case len(packages) == 0 && lock.format == "yarn.lock": // Its parser takes any text for an empty list.
			r.miss(lock.path, "no package was recognised")
		case sound:
			r.read = append(r.read, lock.path)
		}
	}
	if !sound {
		return exit
	}
	return nil
}
