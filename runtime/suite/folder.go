package suite

import (
	"fmt"
	"path"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
	"golang.org/x/tools/txtar"

	"harness/instruments/lazy"
)

const maxIDBytes = 200

// clutter matches what editors, tools and repositories leave in a folder. A leading "_" also sets a task aside.
var clutter = lazy.Regexp(`(?i)^[._]|~$|^(readme|licen[cs]e|changelog|contributing)(\.[a-z_-]+)?(\.(md|txt))?$|^(thumbs\.db|desktop\.ini)$`)

func isArchive(name string) bool { return strings.EqualFold(path.Ext(name), ".txtar") }

func isTaskFile(name string) bool {
	extension := strings.ToLower(path.Ext(name))
	return isArchive(name) || extension == ".md" || extension == ".markdown"
}

// readFolder reads the native format: each subfolder, archive or Markdown file is a task.
func readFolder(t tree) ([]Task, error) {
	names, err := t.list(".")
	if err != nil {
		return nil, err
	}
	var entries []string
	for _, name := range names {
		if clutter().MatchString(name) || name == settingsName {
			continue
		}
		info, err := t.stat(name)
		lower, meant := strings.ToLower(name), strings.TrimSpace(name)
		if strings.EqualFold(path.Ext(meant), ".txt") { // Editors on Windows add it unseen.
			meant = stem(meant)
		}
		switch {
		case err != nil:
			return nil, err
		case lower == specName && len(names) > 1 && holdsTaskParts(names):
			return nil, fmt.Errorf("%s is one task, not a suite: name the folder above it, and choose the task with --task", t.dir)
		case info.IsDir() || isTaskFile(name):
			if entries = append(entries, name); len(entries) > maxTasks {
				return nil, tooManyTasks(t.dir)
			}
		case isTaskFile(meant) || strings.EqualFold(meant, settingsName):
			return nil, fmt.Errorf("%q would be ignored: name it %q", t.label(name), meant)
		case levenshtein.ComputeDistance(lower, settingsName) <= 2:
			return nil, fmt.Errorf("%s would be ignored: name it %s", t.label(name), settingsName)
		case path.Ext(lower) != ".txt" && levenshtein.ComputeDistance(path.Ext(lower), ".txtar") <= 2 && path.Ext(lower) != ".tar":
			return nil, fmt.Errorf("%s would be ignored: name it %s.txtar", t.label(name), stem(name))
		}
	}
	if len(entries) == 0 {
		return nil, fmt.Errorf("%s holds no tasks: add a NAME.md spec, a NAME.txtar archive or a folder with a %s", t.dir, specName)
	}
	return readTasks(t, entries)
}

func readTasks(t tree, entries []string) ([]Task, error) {
	needs, err := readNeeds(t)
	if err != nil {
		return nil, err
	}
	var found collection
	for _, entry := range entries {
		id, files, err := readEntry(t, entry)
		if err != nil {
			return nil, err
		}
		task, err := newTask(id, t.label(entry), files)
		if err != nil {
			return nil, err
		}
		task.needs = needs[task.Language]
		if err := found.add(t.label(entry), task); err != nil {
			return nil, err
		}
	}
	return found.tasks, nil
}

func readEntry(t tree, entry string) (id string, files []taskFile, err error) {
	if info, err := t.stat(entry); err == nil && info.IsDir() {
		files, err = readTaskFolder(t, entry)
		return entry, files, err
	}
	text, err := t.text(entry)
	if isArchive(entry) {
		return stem(entry), unpack(t.label(entry), text), err
	}
	return stem(entry), []taskFile{{specName, t.label(entry), text}}, err
}

func readTaskFolder(t tree, dir string) ([]taskFile, error) {
	names, err := t.list(dir)
	if err != nil {
		return nil, err
	}
	var files []taskFile
	for _, name := range names {
		if clutter().MatchString(name) {
			continue
		}
		file := taskFile{name: name, label: t.label(path.Join(dir, name))}
		if isTaskPart(name) { // Any other name is refused later, unread.
			if file.text, err = t.text(path.Join(dir, name)); err != nil {
				return nil, err
			}
		}
		files = append(files, file)
	}
	return files, nil
}

// marker matches a line that was meant to start a file of an archive. If it is malformed, txtar takes it for text,
// and a set of tests would vanish into the file before it.
var marker = lazy.Regexp(`(?mi)^[ \t]*--[ \t]*(\w+\.(?:md|go|py))[ \t]*--[ \t]*$`)

func unpack(label, text string) []taskFile {
	archive := txtar.Parse([]byte(marker().ReplaceAllString(text, "-- $1 --")))
	line := strings.Count(string(archive.Comment), "\n") + 1
	var files []taskFile
	for _, file := range archive.Files {
		if !clutter().MatchString(file.Name) {
			files = append(files, taskFile{file.Name, fmt.Sprintf("%s:%d: %s", label, line, file.Name), string(file.Data)})
		}
		line += strings.Count(string(file.Data), "\n") + 1
	}
	return files
}

// collection gathers tasks whose ids are usable and distinct.
type collection struct {
	tasks  []Task
	places map[string]string
}

func (c *collection) add(place string, task Task) error {
	switch first, taken := c.places[task.ID]; {
	case taken:
		return fmt.Errorf("%s: the task id %q is already used at %s: rename one of them", place, task.ID, first)
	case isAbsent(task.ID) || len(task.ID) > maxIDBytes || strings.ContainsFunc(task.ID, func(r rune) bool { return !unicode.IsGraphic(r) }):
		return fmt.Errorf("%s: a task id must be printable text of 1 to %d bytes: rename the task", place, maxIDBytes)
	case len(c.tasks) == maxTasks:
		return tooManyTasks(place)
	case c.places == nil:
		c.places = map[string]string{}
	}
	c.places[task.ID] = place
	c.tasks = append(c.tasks, task)
	return nil
}

func tooManyTasks(place string) error {
	return fmt.Errorf("%s: the suite is over the limit of %d tasks: split it", place, maxTasks)
}
