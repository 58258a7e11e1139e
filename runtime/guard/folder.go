package guard

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"

	"harness/instruments/pack"
	"harness/instruments/textfile"
	"harness/instruments/yamlfile"
	"harness/packs"
)

//go:generate go test -run TestTheCompiledPolicyIsTheShippedOne -generate

const (
	packFile     = "pack.yaml"
	programsFile = "programs.yaml"
	controlsFile = "controls.yaml"
	settingsFile = "settings.yaml"
)

// folder is one pack.
type folder struct {
	// label is the folder's path, unless it is built in.
	label   string
	builtIn bool
	rules   []*Rule
}

func shipped() *folder { return &folder{label: "packs/" + pack.Guard, builtIn: true} }

func (f *folder) name(file string) string { return filepath.Join(f.label, file) }

func (f *folder) read(file string) (string, error) {
	if f.builtIn {
		data, err := packs.Guard.ReadFile(pack.Guard + "/" + file)
		return string(data), err
	}
	return textfile.Read(f.name(file))
}

// decode takes a shipped file in its compiled form, since parsing it would be a sixth of a hook's time.
// That form is found by the text's digest, so an edited file is never passed over.
func decode[T any](f *folder, file string, target *T) error {
	text, err := f.read(file)
	if err != nil {
		return err
	}
	if made := compiled[digest(text)]; f.builtIn && made != nil {
		*target = *made().(*T)
		return nil
	}
	return yamlfile.Decode(f.name(file), text, target)
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
