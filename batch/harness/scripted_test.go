package harness_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/tools/txtar"

	"github.com/fleetproof/fleetproof/batch/harness"
	"github.com/fleetproof/fleetproof/runs"
)

const modelKey = "sk-not-for-any-record"

// A scripted server speaks OpenAI's chat completions. Its script is a txtar archive, whose files are named after words of a
// task's prompt and a turn. An answer's first line may be a status, "cut off" or, for a refusal that a test expects, "refused: WORDS".
type scripted struct {
	*httptest.Server
	mu      sync.Mutex
	answers map[string][]string
	calls   int
	asked   string   // all tasks
	refused []string // what the answers given so far should be refused for
}

func newScripted(t *testing.T, script string) *scripted {
	s := &scripted{answers: map[string][]string{}}
	for _, file := range txtar.Parse([]byte(script)).Files {
		s.answers[file.Name] = append(s.answers[file.Name], string(file.Data))
	}
	s.Server = httptest.NewServer(s)
	t.Cleanup(s.Close)
	return s
}

func (s *scripted) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var request struct {
		Messages  []runs.Message
		MaxTokens int `json:"max_tokens"`
	}
	if s.calls++; json.NewDecoder(r.Body).Decode(&request) != nil || r.URL.Path != "/v1/chat/completions" || r.Header.Get("Authorization") != "Bearer "+modelKey || request.MaxTokens == 0 {
		http.Error(w, "", http.StatusUnauthorized)
		return
	}
	answer, finish := "ready", "stop"
	_, subject, _ := strings.Cut(request.Messages[min(1, len(request.Messages)-1)].Content, "DATA-")
	s.asked += subject
	for words, answers := range s.answers {
		if strings.Contains(subject[:min(len(subject), 80)]+request.Messages[0].Content[:20], words) {
			answer = answers[0]
			s.answers[words] = answers[min(1, len(answers)-1):] // the last one repeats
		}
	}
	first, rest, _ := strings.Cut(answer, "\n")
	if reason, found := strings.CutPrefix(first, "refused: "); found {
		answer, s.refused = rest, append(s.refused, reason)
	} else if first == "cut off" {
		answer, finish = rest, "length"
	} else if status, err := strconv.Atoi(first); err == nil {
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(status)
		fmt.Fprintf(w, `{"error": {"message": "no luck with %s at %s", "type": "server_error"}}`, modelKey, s.URL)
		return
	}
	content, _ := json.Marshal(strings.NewReplacer("KEY", modelKey, "ADDRESS", s.URL).Replace(answer))
	fmt.Fprintf(w, `{"object": "chat.completion", "choices": [{"index": 0, "finish_reason": %q, "message": {"role": "assistant", "content": %s}}],
		"usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}}`, finish, content)
}

func (s *scripted) model(calls int) harness.Model {
	return harness.Model{URL: s.URL + "/v1", Key: modelKey, Timeout: time.Minute, Settings: runs.Model{
		ID: "scripted", Label: "loopback", Repairs: 40, MaxCalls: calls, MaxTokens: 1e6, AnswerTokens: 500, PromptPrice: 1000,
	}}
}
