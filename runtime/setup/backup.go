package setup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
)

// backupFolder takes the backups in a repository, where one beside a file that git ignores would be committed with its keys.
const backupFolder = ".harness-backups"

func (f *file) needsBackup() bool { return f.info != nil && f.backup != "" }

// placeBackups refuses links, which could lead a backup to where it is published.
func (p *Plan) placeBackups() error {
	for _, f := range p.changed() {
		if p.fence == "" || !f.needsBackup() {
			continue
		}
		relative, _ := inside(p.fence, f.path)
		f.backup = filepath.Join(p.fence, backupFolder, relative)
		folder := filepath.Dir(f.backup)
		if target, err := resolve(folder, maxLinks); err != nil || target != folder {
			return fmt.Errorf("backups go in %s, which is not a plain folder: move it away", folder)
		}
	}
	return nil
}

// hideBackups makes git ignore their folder, whatever the repository had put there.
func (p *Plan) hideBackups() error {
	if p.fence == "" {
		return nil
	}
	folder := filepath.Join(p.fence, backupFolder)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(folder, ".gitignore"), []byte("*\n"), 0o600, renameio.WithTempDir(folder))
}

// backUp is for the owner alone, since it may be only a folder that hides the original.
func (f *file) backUp(now time.Time) (string, error) {
	if err := os.MkdirAll(filepath.Dir(f.backup), 0o700); err != nil {
		return "", err
	}
	first := f.backup + ".bak-" + now.UTC().Format("20060102T150405Z")
	for n, name := 2, first; ; n, name = n+1, fmt.Sprint(first, "-", n) {
		out, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, f.info.Mode()&0o600)
		if errors.Is(err, fs.ErrExist) {
			continue
		} else if err != nil {
			return "", err
		}
		_ = copyOwner(out, f.info) // If that fails it stays with the user who has just read the original.
		_, err = out.WriteString(f.old)
		if err = errors.Join(err, out.Sync(), out.Close()); err != nil {
			return "", errors.Join(err, os.Remove(name))
		}
		return name, nil
	}
}
