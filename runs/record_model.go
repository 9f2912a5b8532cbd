package runs

import (
	"fmt"
	"strings"
)

// Model is a model that writes tests, with the settings of its calls.
type Model struct {
	ID string `json:"id"`
	// The endpoint's address is never recorded.
	Label         string  `json:"endpoint_label,omitempty"`
	Endpoint      string  `json:"endpoint_digest,omitempty"`
	Prompts       string  `json:"prompt_set,omitempty"`
	PromptsDigest string  `json:"prompt_set_digest,omitempty"`
	Temperature   float64 `json:"temperature,omitempty"`
	AnswerTokens  int     `json:"answer_tokens,omitempty"`
	Repairs       int     `json:"repairs,omitempty"`
	// The budgets of one run.
	MaxCalls  int `json:"budget_calls,omitempty"`
	MaxTokens int `json:"budget_tokens,omitempty"`
	// For a million tokens, in the operator's currency.
	PromptPrice float64 `json:"prompt_price,omitempty"`
	AnswerPrice float64 `json:"answer_price,omitempty"`
}

// Spend is what calls of a model have used.
type Spend struct {
	Calls        int `json:"calls"`
	PromptTokens int `json:"prompt_tokens"`
	AnswerTokens int `json:"answer_tokens"`
}

// Add counts more in.
func (s *Spend) Add(more Spend) {
	s.Calls, s.PromptTokens, s.AnswerTokens = s.Calls+more.Calls, s.PromptTokens+more.PromptTokens, s.AnswerTokens+more.AnswerTokens
}

// A ModelCall is one prompt and its response.
type ModelCall struct {
	Subject   string    `json:"subject"`
	Turn      int       `json:"turn"` // 0, and then each repair
	Model     Model     `json:"model"`
	Seed      int       `json:"seed"`
	Unseeded  bool      `json:"unseeded,omitempty"` // the endpoint refused the request with the seed, so it was sent without
	Messages  []Message `json:"messages"`
	Answer    string    `json:"answer"`
	Finish    string    `json:"finish_reason,omitempty"`
	Spend     Spend     `json:"spend"`
	Estimated bool      `json:"tokens_estimated,omitempty"` // the server gave no counts
	Fault     string    `json:"fault,omitempty"`            // why there is no answer
	Lost      bool      `json:"model_lost,omitempty"`       // no other call would fare better
	Seconds   float64   `json:"duration_s"`
}

// A Message is one part of a prompt.
type Message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// ModelWork is what a model was asked for one package, and what came of it.
type ModelWork struct {
	Spend Spend       `json:"spend"`
	Tasks []ModelTask `json:"tasks"`
	// Unasked counts the tasks that were left when the budget ran out or the model was lost, and Stopped says which.
	Unasked int    `json:"unasked"`
	Stopped string `json:"stopped,omitempty"`
	Lost    bool   `json:"model_lost,omitempty"`
}

// A ModelTask is one behaviour or advisory.
type ModelTask struct {
	Subject string   `json:"subject"`
	Flaws   []string `json:"discarded_answers,omitempty"` // what was wrong with each
	Draft   *Draft   `json:"draft,omitempty"`             // the answer that was kept
	Tests   []string `json:"tests,omitempty"`
	Cut     []Cut    `json:"cut,omitempty"`
}

// A Draft is a model's code, before an adapter has made a test file of it.
type Draft struct {
	Text   string `json:"text"`
	Beside string `json:"source_file"`
	Number int    `json:"number"` // makes its names unique in the package
}

// A Rejection says that a person turned down one generator's test of a behaviour.
type Rejection struct {
	Package string `json:"package"`
	Symbol  string `json:"symbol"`
	ByModel bool   `json:"by_model,omitempty"`
}

// Rejection returns what would keep a test from being offered.
func (p *Package) Rejection(result TestResult) Rejection {
	return Rejection{Package: p.Package, Symbol: result.Symbol, ByModel: result.Category == CategoryModel}
}

// A Maker is what wrote a test: a version of the built-in generator, or a model with a set of prompts.
type Maker struct {
	Generator string `json:"generator"`
	Model     string `json:"model,omitempty"`
	Prompts   string `json:"prompt_set,omitempty"`
}

func (m Maker) String() string {
	return strings.TrimSpace(m.Generator + " " + m.Model + " " + m.Prompts)
}

// Maker returns the maker of this model's tests.
func (m Model) Maker() Maker {
	return Maker{Generator: CategoryModel, Model: m.ID, Prompts: fmt.Sprintf("%s@%.8s", m.Prompts, strings.TrimPrefix(m.PromptsDigest, "sha256:"))}
}

// MakerOf returns what wrote one of the package's tests.
func (p *Package) MakerOf(result TestResult) Maker {
	if result.Category == CategoryModel && p.Manifest.Model != nil {
		return p.Manifest.Model.Maker()
	}
	return Maker{Generator: p.Manifest.Generator.Version}
}
