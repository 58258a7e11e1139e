package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"harness/runtime/model"
	"harness/runtime/trial"
)

// roleSettings is one entry under "models".
type roleSettings struct {
	URL         string         `yaml:"url"`
	Model       string         `yaml:"model"`
	Key         string         `yaml:"key"`
	KeyEnv      string         `yaml:"key_env"`
	Temperature *float64       `yaml:"temperature"`
	MaxTokens   int            `yaml:"max_tokens"`
	Extra       map[string]any `yaml:"extra"`
	Timeout     time.Duration  `yaml:"timeout"`
	Retries     *int           `yaml:"retries"`

	Concurrency       int            `yaml:"concurrency"`
	RequestsPerMinute float64        `yaml:"requests_per_minute"`
	Price             *priceSettings `yaml:"price"`
}

// priceSettings is the cost of a million tokens.
type priceSettings struct {
	Prompt     *float64 `yaml:"prompt"`
	Completion *float64 `yaml:"completion"`
}

// overlay is r with what over sets. A key stays with the address that it was given for.
func (r roleSettings) overlay(over roleSettings) roleSettings {
	// A value from a .env file or a secret store often ends in a line break.
	for _, text := range []*string{&over.URL, &over.Model, &over.Key, &over.KeyEnv} {
		*text = strings.TrimSpace(*text)
	}
	moved := over.URL != "" && r.URL != "" && !sameAddress(over.URL, r.URL)
	if moved || over.Key != "" || over.KeyEnv != "" {
		r.Key, r.KeyEnv = over.Key, over.KeyEnv
	}
	// A price stays with the model that it was given for.
	if over.Price != nil || over.Model != "" && r.Model != "" && over.Model != r.Model {
		r.Price = over.Price
	}
	r.Concurrency, r.RequestsPerMinute = cmp.Or(over.Concurrency, r.Concurrency), cmp.Or(over.RequestsPerMinute, r.RequestsPerMinute)
	r.URL, r.Model = cmp.Or(over.URL, r.URL), cmp.Or(over.Model, r.Model)
	r.Temperature, r.MaxTokens = cmp.Or(over.Temperature, r.Temperature), cmp.Or(over.MaxTokens, r.MaxTokens)
	r.Timeout, r.Retries = cmp.Or(over.Timeout, r.Timeout), cmp.Or(over.Retries, r.Retries)
	if len(over.Extra) > 0 {
		extra := map[string]any{}
		maps.Copy(extra, r.Extra)
		maps.Copy(extra, over.Extra)
		r.Extra = extra
	}
	return r
}

func sameAddress(a, b string) bool { return strings.TrimRight(a, "/") == strings.TrimRight(b, "/") }

var errNoModel = errors.New("no model is configured: set SECURE_HARNESS_MODEL_URL and SECURE_HARNESS_MODEL, or name a harness.yaml with --config")

// role is a role's settings in force. One with no address of its own starts from the default role's, key and all.
func (c *config) role(name string) roleSettings {
	if c.roles[name].URL == "" {
		return c.roles[model.DefaultRole].overlay(c.roles[name])
	}
	return c.roles[name]
}

func (c *config) endpoints() (map[string]model.Endpoint, error) {
	if c.roles[model.DefaultRole].URL == "" {
		return nil, errNoModel
	}
	endpoints := map[string]model.Endpoint{}
	for _, name := range slices.Sorted(maps.Keys(c.roles)) {
		role := c.role(name)
		if role.Key == "" && role.KeyEnv != "" {
			if role.Key = strings.TrimSpace(os.Getenv(role.KeyEnv)); role.Key == "" {
				return nil, fmt.Errorf("the variable that models.%s.key_env names is not set: export it", name)
			}
		}
		endpoints[name] = model.Endpoint{
			URL: role.URL, Model: role.Model, Key: role.Key, Temperature: role.Temperature, MaxTokens: role.MaxTokens,
			Extra: role.Extra, Timeout: role.Timeout, Retries: role.Retries,
			Concurrency: role.Concurrency, RequestsPerMinute: role.RequestsPerMinute,
		}
	}
	return endpoints, nil
}

// models is what an experiment records of each role.
func (c *config) models() (map[string]trial.Model, error) {
	models := map[string]trial.Model{}
	for _, name := range slices.Sorted(maps.Keys(c.roles)) {
		role := c.role(name)
		m := trial.Model{Name: role.Model, Temperature: role.Temperature, MaxTokens: role.MaxTokens, Extra: role.Extra}
		if p := role.Price; p != nil {
			if p.Prompt == nil || p.Completion == nil || min(*p.Prompt, *p.Completion) < 0 {
				return nil, fmt.Errorf("models.%s.price needs both prompt and completion, from 0 up, per million tokens", name)
			}
			m.Price = &trial.Price{Prompt: *p.Prompt, Completion: *p.Completion}
		}
		// A resumed run sees the model as JSON gives it back, and this one must see the same.
		var stored trial.Model
		data, err := json.Marshal(m)
		if err = cmp.Or(err, json.Unmarshal(data, &stored)); err != nil {
			return nil, fmt.Errorf("models.%s has a value that cannot be used: %w", name, err)
		}
		models[name] = stored
	}
	return models, nil
}

func (c *config) client() (model.Chatter, error) {
	endpoints, err := c.endpoints()
	if err != nil {
		return nil, err
	}
	return model.NewClient(endpoints)
}

// clientFor calls an experiment's models, at the addresses and with the keys that are configured here.
func (c *config) clientFor(models map[string]trial.Model) (*model.Client, error) {
	endpoints, err := c.endpoints()
	if err != nil {
		return nil, err
	}
	for role, m := range models {
		e := endpoints[role]
		e.Model, e.Temperature, e.MaxTokens = m.Name, m.Temperature, m.MaxTokens
		endpoints[role] = e
	}
	return model.NewClient(endpoints)
}

// noModel lets a run that needs no call, such as one on clean code, work with no model settings.
type noModel struct{}

func (noModel) Roles() []string { return []string{model.DefaultRole} }

func (noModel) Chat(context.Context, model.Request) (model.Reply, error) {
	return model.Reply{}, fmt.Errorf("%w, or pass --replay FILE", errNoModel)
}
