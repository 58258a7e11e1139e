package setup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/google/renameio/v2"
)

// Commit makes all the changes or none, and lists the backups.
func (p *Plan) Commit(now time.Time) (backups []string, err error) {
	files := p.changed()
	if err := p.checkUnchanged(); err != nil {
		return nil, err
	}
	staged := map[*file]*renameio.PendingFile{}
	for _, f := range files {
		if !f.present {
			continue
		}
		if staged[f], err = f.stage(f.content()); err != nil {
			return nil, fmt.Errorf("cannot write %s, so nothing was changed: %w", f.path, withoutPath(err))
		}
		defer staged[f].Cleanup() //nolint:errcheck // At worst a temporary file stays.
	}
	for _, f := range files {
		if !f.needsBackup() {
			continue
		}
		if len(backups) == 0 {
			if err := p.hideBackups(); err != nil {
				return nil, fmt.Errorf("cannot hide the backups from git, so nothing was changed: %w", err)
			}
		}
		name, err := f.backUp(now)
		if err != nil {
			return backups, fmt.Errorf("cannot back up %s, so nothing was changed: %w", f.path, withoutPath(err))
		}
		backups = append(backups, name)
	}
	// Once more, as a running agent may have saved its settings while the disk was busy.
	if err := p.checkUnchanged(); err != nil {
		return backups, err
	}
	for i, f := range files {
		if f.present {
			err = staged[f].CloseAtomicallyReplace()
		} else {
			err = os.Remove(f.target)
		}
		if err != nil {
			err = fmt.Errorf("cannot change %s: %w", f.path, withoutPath(err))
			for _, done := range files[:i] {
				err = errors.Join(err, done.restore())
			}
			return backups, err
		}
	}
	return backups, nil
}

func (p *Plan) checkUnchanged() error {
	for _, f := range p.changed() {
		now, err := readFile(f.path, f.mode, f.limit)
		if err != nil {
			return err
		}
		if now.target != f.target || (now.info == nil) != (f.info == nil) || now.old != f.old ||
			f.info != nil && now.info.Mode() != f.info.Mode() {
			return fmt.Errorf("%s has changed since it was read, so nothing was written: close the agent, and run this again", f.path)
		}
	}
	return nil
}

// stage writes beside the target, since renaming over a link would cut it.
func (f *file) stage(content string) (*renameio.PendingFile, error) {
	folder := filepath.Dir(f.target)
	if err := os.MkdirAll(folder, folderMode(f.mode)); err != nil {
		return nil, err
	}
	mode := f.mode
	if f.info != nil {
		mode = 0o600
	}
	pending, err := renameio.NewPendingFile(f.target, renameio.WithTempDir(folder), renameio.WithPermissions(mode))
	if err != nil {
		return nil, err
	}
	if f.info != nil {
		err = errors.Join(copyOwner(pending.File, f.info), pending.Chmod(f.info.Mode()))
	}
	if err == nil {
		_, err = pending.WriteString(content)
	}
	if err == nil {
		err = pending.Sync()
	}
	if err != nil {
		return nil, errors.Join(err, pending.Cleanup())
	}
	return pending, nil
}

// folderMode lets those enter who may read.
func folderMode(mode fs.FileMode) fs.FileMode { return mode | mode&0o444>>2 }

// copyOwner keeps a mode's meaning: under another group, other people could read the file.
func copyOwner(to *os.File, from fs.FileInfo) error {
	info, err := to.Stat()
	if err != nil {
		return err
	}
	has, want := info.Sys().(*syscall.Stat_t), from.Sys().(*syscall.Stat_t)
	if has.Uid == want.Uid && has.Gid == want.Gid {
		return nil
	}
	return to.Chown(int(want.Uid), int(want.Gid))
}

func (f *file) restore() error {
	if f.info == nil {
		return os.Remove(f.target)
	}
	pending, err := f.stage(f.old)
	if err == nil {
		err = errors.Join(pending.CloseAtomicallyReplace(), pending.Cleanup())
	}
	if err != nil {
		return fmt.Errorf("cannot put %s back, so copy its backup over it: %w", f.path, err)
	}
	return nil
}

// withoutPath drops the name of a temporary file.
func withoutPath(err error) error {
	if pathErr := new(fs.PathError); errors.As(err, &pathErr) {
		return pathErr.Err
	}
	return err
}
