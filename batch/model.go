package batch

import (
	"cmp"
	"errors"
	"math"
	"os"
	"strings"
	"time"

	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/runs"
)

// Model is an OpenAI-compatible endpoint that writes tests for what the built-in generator leaves.
type Model struct {
	URL          string   `yaml:"url"`
	Name         string   `yaml:"name"`
	Label        string   `yaml:"label,omitempty"`
	KeyEnv       string   `yaml:"key_env,omitempty"`
	MaxCalls     int      `yaml:"max_calls,omitempty"`
	MaxTokens    int      `yaml:"max_tokens,omitempty"`
	AnswerTokens int      `yaml:"answer_tokens,omitempty"`
	Repairs      *int     `yaml:"repairs,omitempty"`
	Temperature  *float64 `yaml:"temperature,omitempty"`
	Timeout      Duration `yaml:"timeout,omitempty"`
	PromptPrice  float64  `yaml:"prompt_price,omitempty"`
	AnswerPrice  float64  `yaml:"answer_price,omitempty"`
}

// Endpoint fills in the defaults, and reads the key from its variable.
func (m Model) Endpoint() harness.Model {
	return harness.Model{
		URL: m.URL, Key: os.Getenv(cmp.Or(m.KeyEnv, "FLEETPROOF_MODEL_KEY")), Timeout: cmp.Or(time.Duration(m.Timeout), 5*time.Minute),
		Settings: runs.Model{
			ID: strings.TrimSpace(m.Name), Label: cmp.Or(m.Label, "default"), Temperature: *cmp.Or(m.Temperature, new(0.2)), Repairs: *cmp.Or(m.Repairs, new(2)),
			MaxCalls: cmp.Or(m.MaxCalls, 60), MaxTokens: cmp.Or(m.MaxTokens, 300_000), AnswerTokens: cmp.Or(m.AnswerTokens, 2000),
			PromptPrice: m.PromptPrice, AnswerPrice: m.AnswerPrice,
		},
	}
}

func (m Model) check() error {
	switch s := m.Endpoint().Settings; {
	case m == Model{}:
	case m.URL == "" || s.ID == "":
		return errors.New("a model needs a url and a name")
	case min(s.MaxCalls, s.AnswerTokens, s.Repairs) < 0 || s.MaxTokens <= s.AnswerTokens:
		return errors.New("a model's counts cannot be negative, and max_tokens must be more than answer_tokens")
	case !(min(s.Temperature, s.PromptPrice, s.AnswerPrice) >= 0) || math.IsInf(s.Temperature+s.PromptPrice+s.AnswerPrice, 0):
		return errors.New("a model's temperature and prices must be numbers from 0 up")
	}
	return nil
}
