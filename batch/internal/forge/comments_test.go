package forge

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestALongCommentIsCutAtALineAndOutsideAFence(t *testing.T) {
	var posted struct{ Body string }
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := "[]"
		switch {
		case r.Method == http.MethodPost && (json.NewDecoder(r.Body).Decode(&posted) != nil || len(posted.Body) > 65536):
			w.WriteHeader(http.StatusUnprocessableEntity)
		case r.Method == http.MethodPost, strings.HasSuffix(r.URL.Path, "/user"):
			answer = `{"id": 1}`
		case strings.HasSuffix(r.URL.Path, "/pulls"):
			answer = `[{"number": 7, "head": {"sha": "abc"}}]`
		}
		_, _ = io.WriteString(w, answer)
	}))
	defer server.Close()
	project, err := NewProject(KindGitHub, server.URL+"/", "token", "shop/cart")
	if err != nil {
		t.Fatal(err)
	}
	items := strings.Repeat("- `@someone é`\n", 3000)
	for text, lastKept := range map[string]string{items + items: "- `@someone é`", items + "End\n```diff\n" + items + "```\n": "End"} {
		_, err := Comment(t.Context(), project, "abc", "marker", text)
		if ending := "\n" + lastKept + "\n\nThe rest is too long for a comment. The job's log has it.\n"; err != nil || !strings.HasSuffix(posted.Body, ending) {
			t.Errorf("the comment ends with %q: %v", posted.Body[max(0, len(posted.Body)-120):], err)
		}
	}
}
