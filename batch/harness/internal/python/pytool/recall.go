package pytool

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"github.com/fleetproof/fleetproof/runs"
)

// answerFile is where pip's answer to a request is kept. It is the same for every repository that has built no wheel.
func (w *Workshop) answerFile(request pipRequest) string {
	settings := slices.DeleteFunc(os.Environ(), func(variable string) bool { return !strings.HasPrefix(variable, "PIP_") })
	if built, _ := os.ReadDir(w.wheels()); len(built) == 0 { // the folder has just been made
		request.Wheels = nil
	}
	question, _ := json.Marshal([]any{w.Interpreter.Version, slices.Sorted(slices.Values(settings)), request}) // it is plain data
	return filepath.Join(request.Cache, "answers", strings.TrimPrefix(runs.Digest(question), "sha256:")+".json")
}

// remember may fail, which only costs a later check its time.
func (w *Workshop) remember(request pipRequest, response pipResponse) {
	file := w.answerFile(request)
	if answer, err := json.Marshal(rememberedAnswer{time.Now(), response.Packages}); err == nil && os.MkdirAll(filepath.Dir(file), 0o755) == nil {
		_ = renameio.WriteFile(file, answer, 0o644)
	}
}

type rememberedAnswer struct {
	At       time.Time
	Packages []Package
}

func (w *Workshop) recall(request pipRequest, response *pipResponse) bool {
	var answer rememberedAnswer
	content, err := os.ReadFile(w.answerFile(request))
	if err != nil || json.Unmarshal(content, &answer) != nil || time.Since(answer.At).Abs() >= w.workspace.Recall {
		return false
	}
	response.Packages = answer.Packages
	return true
}
