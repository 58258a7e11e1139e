package script

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"harness/instruments/spell"
	"harness/runtime/script/vm"
)

// Declarations outlive the script's own memory, so they have limits of their own.
const (
	maxParams     = 1000
	maxParamBytes = 1 << 20
)

// Param is a setting that a strategy declares. Its values are float64, string, bool or nil.
type Param struct {
	Name    string   `json:"name"`
	Type    string   `json:"type"`
	Doc     string   `json:"doc"`
	Default any      `json:"default"`
	Value   any      `json:"value"`
	Min     *float64 `json:"min,omitempty"`
	Max     *float64 `json:"max,omitempty"`
	Choices []string `json:"choices,omitempty"`
	// where is the "file:line:" of the declaration.
	where string
}

var (
	paramFields = []string{"doc", "type", "min", "max", "choices"}
	paramTypes  = []string{"integer", "number", "string", "boolean"}
)

func (r *run) declare(c call) int {
	declarations, values := c.table("its argument", c.Get(1)), c.NewTable()
	var names []string
	for _, key := range c.keys(declarations) {
		p := parseParam(c, c.text("a parameter's name", key), declarations.RawGet(key))
		if text, set := r.input.Settings[p.Name]; set {
			var err error
			if p.Value, err = p.parse(text); err != nil {
				r.badSetting = fmt.Errorf("%s cannot set %s=%s: it %w", p.where, p.Name, text, err)
				r.machine.Abort(r.badSetting)
			}
		}
		c.spend(valueSteps + len(r.params)/bytesPerStep + p.size()/bytesPerStep)
		if !declares(r.params, p.Name) {
			r.params, r.paramBytes = append(r.params, p), r.paramBytes+p.size()
		}
		if len(r.params) > maxParams || r.paramBytes > maxParamBytes {
			r.machine.Abort(fmt.Errorf("%s the parameters are over the limit of %d, or of %d MiB with their docs and choices: declare fewer",
				p.where, maxParams, maxParamBytes>>20))
		}
		names = append(names, p.Name)
		values.RawSetString(p.Name, r.fromJSON(c, p.Value))
	}
	return c.give(r.strict(values, "parameter", names))
}

func declares(params []Param, name string) bool {
	return slices.ContainsFunc(params, func(p Param) bool { return p.Name == name })
}

func (p Param) size() int {
	initial, _ := p.Default.(string)
	size := len(p.Name) + len(p.Doc) + len(initial)
	for _, choice := range p.Choices {
		size += 1 + len(choice)
	}
	return size
}

func parseParam(c call, name string, declaration lua.LValue) Param {
	p := Param{Name: name, where: c.Where(1)}
	c.name += ": " + name
	fields, isTable := declaration.(*lua.LTable)
	if !isTable {
		fields = c.NewTable()
		fields.RawSetInt(1, declaration)
	}
	initial := fields.RawGetInt(1)
	p.Type = initial.Type().String()
	for _, key := range c.keys(fields) {
		if key == lua.LNumber(1) {
			continue
		}
		switch value := fields.RawGet(key); c.oneOf("field", key.String(), paramFields) {
		case "doc":
			p.Doc = c.text("doc", value)
		case "type":
			p.Type = c.oneOf("type", c.text("type", value), paramTypes)
		case "min":
			p.Min = new(c.number("min", value))
		case "max":
			p.Max = new(c.number("max", value))
		case "choices":
			for _, choice := range c.list("choices", value) {
				if number, ok := choice.(lua.LNumber); ok {
					choice = lua.LString(vm.FormatNumber(number))
				}
				p.Choices = append(p.Choices, choice.String())
			}
		}
	}
	if !slices.Contains(paramTypes, p.Type) {
		c.fail("give a default that is a number, string or boolean, or give a type")
	}
	if initial != lua.LNil {
		var err error
		if p.Default, err = p.parse(initial.String()); err != nil {
			c.fail("the default %v", err)
		}
	}
	p.Value = p.Default
	return p
}

// parse reads a setting as the parameter's type. Its error completes the sentence "it …".
func (p Param) parse(text string) (any, error) {
	var value any = text
	switch p.Type {
	case "boolean":
		truth, err := strconv.ParseBool(strings.TrimSpace(text))
		if err != nil {
			return nil, errors.New("must be true or false")
		}
		value = truth
	case "integer", "number":
		number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		switch {
		case err != nil || math.IsNaN(number) || math.IsInf(number, 0):
			return nil, errors.New("must be a finite number")
		case p.Type == "integer" && number != math.Trunc(number):
			return nil, errors.New("must be a whole number")
		case p.Min != nil && number < *p.Min:
			return nil, fmt.Errorf("must be at least %v", *p.Min)
		case p.Max != nil && number > *p.Max:
			return nil, fmt.Errorf("must be at most %v", *p.Max)
		}
		value, text = number, vm.FormatNumber(lua.LNumber(number))
	}
	if p.Choices != nil && !slices.Contains(p.Choices, text) {
		return nil, fmt.Errorf("is not one of the choices: %s", spell.Hint(text, p.Choices))
	}
	return value, nil
}

// checkSettings refuses a setting that nothing has declared so far.
func (r *run) checkSettings() error {
	where, names := r.strategy.main.file+":1:", make([]string, len(r.params))
	for i, p := range slices.Backward(r.params) {
		where, names[i] = p.where, p.Name
	}
	for _, name := range slices.Sorted(maps.Keys(r.input.Settings)) {
		if !slices.Contains(names, name) {
			return fmt.Errorf("%s unknown parameter %q: %s", where, name, spell.Hint(name, names))
		}
	}
	return nil
}

// blameSetting puts a module that cannot be loaded down to the setting that named it, if one did.
func (r *run) blameSetting(module string, err error) {
	for _, name := range slices.Sorted(maps.Keys(r.input.Settings)) {
		if r.input.Settings[name] == module {
			r.badSetting = fmt.Errorf("%s=%s: %w", name, module, err)
		}
	}
}
