package model

import (
	"strings"
	"testing"

	"github.com/fleetproof/fleetproof/runs"
)

func TestARepairPutsNoWordsInTheModelsMouth(t *testing.T) {
	opening := []runs.Message{{Role: "system", Content: "rules"}, {Role: "user", Content: "task"}}
	for code, want := range map[string]string{"": "system user", "package p": "system user assistant user"} {
		messages := repairOf(opening, trial{draft: runs.Draft{Text: code}, flaw: Looping})
		var roles []string
		for _, m := range messages {
			roles = append(roles, m.Role)
		}
		if strings.Join(roles, " ") != want || !strings.Contains(messages[len(messages)-1].Content, Looping) || opening[1].Content != "task" {
			t.Errorf("after %q: %q", code, messages)
		}
	}
}
