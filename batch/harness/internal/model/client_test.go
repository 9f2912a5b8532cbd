package model

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/fleetproof/fleetproof/runs"
)

func TestResponsesThatAreOutOfTheOrdinary(t *testing.T) {
	const completion = `{"choices": [{"message": {"content": "ready"}}]}`
	for want, respond := range map[string]func(http.ResponseWriter, []byte){
		"ready, estimated true": func(w http.ResponseWriter, request []byte) {
			if bytes.Contains(request, []byte(`"max_completion_tokens":9`)) && !bytes.Contains(request, []byte("temperature")) {
				fmt.Fprint(w, completion)
				return
			}
			http.Error(w, `{"error": {"message": "Use the other.", "param": "max_tokens", "code": "unsupported_parameter"}}`, http.StatusBadRequest)
		},
		"unseeded, estimated true": func(w http.ResponseWriter, request []byte) {
			if bytes.Contains(request, []byte(`"seed"`)) {
				http.Error(w, `{"detail": "Extra inputs are not permitted"}`, http.StatusUnprocessableEntity)
				return
			}
			fmt.Fprint(w, strings.Replace(completion, "ready", "unseeded", 1))
		},
		"no chat completion": func(w http.ResponseWriter, _ []byte) { fmt.Fprint(w, "<html>Sign in</html>") },
		"up to 4 MiB": func(w http.ResponseWriter, _ []byte) {
			fmt.Fprint(w, strings.Repeat(" ", mostResponseBytes), completion)
		},
		"HTTP 404, lost true":  func(w http.ResponseWriter, _ []byte) { http.Error(w, "nothing here", http.StatusNotFound) },
		"HTTP 413, lost false": func(w http.ResponseWriter, _ []byte) { http.Error(w, "", http.StatusRequestEntityTooLarge) },
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			request, _ := io.ReadAll(r.Body)
			respond(w, request)
		}))
		defer server.Close()
		client, err := NewClient(server.URL+"/v1/chat/completions ", "", runs.Model{ID: "deployment", AnswerTokens: 9}, time.Minute)
		if err != nil {
			t.Fatal(err)
		}
		call := client.Ask(t.Context(), "", runs.ModelCall{Messages: []runs.Message{{Role: "user", Content: "?"}}})
		if got := fmt.Sprintf("%s, lost %t; %s, estimated %t", call.Fault, call.Lost, call.Answer, call.Estimated); !strings.Contains(got, want) || call.Answer != "" && call.Unseeded != (call.Answer == "unseeded") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
