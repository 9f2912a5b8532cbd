//go:build go1.21

package hooks

import (
	"fmt"
	"os"
	"strings"
	"sync"
)

// WatchedVariable is set for a service that the search has started. For each byte on descriptor 3 it then writes a
// line to descriptor 4: the switches reached since it was last asked, a tab, and what the guards have noted.
const WatchedVariable = "FLEETPROOF_WATCHED"

var (
	watched = number(WatchedVariable) != 0
	noted   sync.Map
)

func init() {
	if watched {
		go answer(os.NewFile(3, "questions"), os.NewFile(4, "answers"))
	}
}

func noteEffect(why string) {
	if watched {
		noted.Store(why, true)
	}
}

func answer(questions, answers *os.File) {
	for {
		if _, err := questions.Read(make([]byte, 1)); err != nil {
			return
		}
		var line strings.Builder
		for _, id := range forgetHits() {
			fmt.Fprint(&line, id, " ")
		}
		line.WriteString("\t")
		noted.Range(func(why, _ any) bool {
			noted.Delete(why)
			fmt.Fprint(&line, why, " ")
			return true
		})
		fmt.Fprintln(answers, line.String())
	}
}
