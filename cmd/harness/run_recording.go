package main

import (
	"errors"
	"os"

	"harness/runtime/model"
)

// chatter is the model of this run. finish closes its recording.
func (o runOptions) chatter(c *config) (_ model.Chatter, finish func() error, _ error) {
	finish = func() error { return nil }
	if o.replay != "" {
		file, err := os.Open(o.replay)
		if err != nil {
			return nil, nil, err
		}
		replayer, err := model.Replay(o.replay, file)
		if err != nil {
			return nil, nil, errors.Join(err, file.Close())
		}
		return replayer, file.Close, nil
	}
	client, err := c.client()
	if errors.Is(err, errNoModel) && o.record == "" {
		return noModel{}, finish, nil
	}
	if err != nil || o.record == "" {
		return client, finish, err
	}
	file, err := openRecording(o.record)
	if err != nil {
		return nil, nil, err
	}
	recorder, err := model.Record(client, file)
	return recorder, file.Close, err
}

// recordingFile is written as the run goes, so that a crash loses no paid reply. Its first write, the
// header, is held back until an exchange follows: a run that never calls leaves an older recording whole.
type recordingFile struct {
	*os.File
	header  []byte
	started bool
}

func openRecording(path string) (*recordingFile, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	return &recordingFile{File: file}, err
}

func (f *recordingFile) Write(data []byte) (int, error) {
	if f.header == nil {
		f.header = append(f.header, data...)
		return len(data), nil
	}
	if err := f.start(); err != nil {
		return 0, err
	}
	return f.File.Write(data)
}

func (f *recordingFile) start() error {
	if f.started {
		return nil
	}
	f.started = true
	_ = f.Truncate(0) // A pipe cannot be truncated, and needs no truncating.
	_, err := f.File.Write(f.header)
	return err
}

func (f *recordingFile) Close() error {
	var err error
	if info, statErr := f.Stat(); statErr == nil && info.Size() == 0 {
		err = f.start()
	}
	return errors.Join(err, f.File.Close())
}
