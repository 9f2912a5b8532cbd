package python

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/fleetproof/fleetproof/batch/harness/internal/adapter"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/printer"
	"github.com/fleetproof/fleetproof/batch/harness/internal/python/pytool"
	"github.com/fleetproof/fleetproof/runs"
	"github.com/fleetproof/fleetproof/sandbox"
)

// draftImports are the modules that a model's test may import, beside the project's.
var draftImports = []string{"base64", "collections", "datetime", "decimal", "fractions", "itertools", "json", "math",
	"pytest", "re"}

func (u *unit) Brief(file string) (adapter.Brief, bool) {
	brief := adapter.Brief{Language: "python", Start: "import pytest\n\nimport " + u.module, Imports: draftImports}
	return brief, file == u.file
}

func (u *unit) Screen(ctx context.Context, draft runs.Draft, keep []string) (adapter.Screened, error) {
	number := adapter.LastModelNumber(u.files) + draft.Number
	file := adapter.File{Path: u.freeTestFile(fmt.Sprint(u.module, "_model", number), u.files)}
	prefix := within(u.dir, file.Path) + "::"
	// These mirror reading/screen.py.
	request := struct {
		Text    string            `json:"text"`
		Modules map[string]string `json:"modules"`
		Imports []string          `json:"imports"`
		Keep    []string          `json:"keep"`
	}{Text: draft.Text, Modules: u.modules, Imports: draftImports}
	var response struct {
		Text, Refusal string
		Tests, Idle   []string
	}
	for _, test := range keep {
		request.Keep = append(request.Keep, strings.TrimPrefix(test, prefix))
	}
	_, err := u.workshop.Sealed(ctx, pytool.Command{
		Name: "reading.screen", Body: request, Time: traceTime,
		Mounts: []sandbox.Mount{{Host: u.workspace.Source, Inside: pytool.SourceInside}},
	}, &response)
	if reason, fatal := adapter.Fault(err); err != nil {
		return adapter.Screened{Refusal: "it could not be read: " + reason}, fatal
	} else if response.Refusal != "" || len(response.Tests) == 0 {
		return adapter.Screened{Refusal: cmp.Or(response.Refusal, adapter.HasNoTest)}, nil
	}
	file.Content = printer.Draft(response.Text, u.placement(file.Path).Root)
	screened := adapter.Screened{File: file}
	for _, test := range response.Tests {
		screened.File.Tests = append(screened.File.Tests, prefix+test)
	}
	for _, test := range response.Idle {
		screened.Cut = append(screened.Cut, runs.Cut{Test: prefix + test, Reason: adapter.AssertsNothing})
	}
	return screened, nil
}
